"""Where things are. Case files name every path from the root of the repository."""

from pathlib import Path

REFERENCE = Path(__file__).resolve().parents[1]
ROOT = REFERENCE.parents[1]
CASES = REFERENCE / "cases"
FIXTURES = REFERENCE / "models"
INPUTS = REFERENCE / "inputs"
SHIPPED = ROOT / "models"


def from_root(path: Path) -> str:
    return path.relative_to(ROOT).as_posix()
