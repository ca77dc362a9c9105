"""The host's compiler is driven by the fuzzer's own module."""

import sys

from support import ROOT

sys.path.append(str(ROOT / "bench"))
