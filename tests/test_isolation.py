import os

import pytest

from crawlsift.corpus.errors import CrawlsiftError
from crawlsift.transforms.isolation import Isolated


def test_an_item_that_hangs_is_given_up_on():
    child = Isolated(os.system, "true", patience=0.5)
    assert child.map(["true", "exec sleep 3 >/dev/null 2>&1", "exit 1"]) == [0, None, 256]
    child.close()


def test_a_child_that_cannot_work_at_all_blames_no_item():
    with pytest.raises(CrawlsiftError, match="could not start"):
        Isolated(int, "not a number").map(["1"])
