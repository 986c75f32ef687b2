#!/usr/bin/env python
"""Django's command line. An installed copy offers the same as `netsuit manage`."""

import sys

from netsuit.site.server import manage

if __name__ == "__main__":
    manage(sys.argv)
