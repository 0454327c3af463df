import contextlib

import pytest

from .reader import BUCKET, Reader


@pytest.fixture
def reader_for(request, tmp_path):
    """Gives a reader in an empty folder, with a bucket if the text names one."""
    with contextlib.ExitStack() as stack:

        def make(text):
            bucket = request.getfixturevalue("s3").url() if BUCKET in text else BUCKET
            return stack.enter_context(contextlib.closing(Reader(tmp_path, bucket)))

        yield make
