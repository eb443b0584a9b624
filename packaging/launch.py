"""Where the frozen app starts."""

import sys

from desktop.frozen import settle_in
from desktop.main import main

settle_in()
sys.exit(main())
