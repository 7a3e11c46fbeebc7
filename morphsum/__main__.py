import sys

from morphsum.cli import main

sys.exit(main())
