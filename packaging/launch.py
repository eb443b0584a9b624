"""Where the frozen app starts."""

import sys

from desktop.frozen import prepare_process
from desktop.main import main

prepare_process()
sys.exit(main())
