import sys

from drumlin.dask.command import main

sys.exit(main(sys.argv[1:]))
