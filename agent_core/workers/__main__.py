import sys

from agent_core.workers.child import serve

if __name__ == "__main__":
    serve(*sys.argv[1:])
