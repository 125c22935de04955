"""The guide, with a folder behind nginx. test_buckets.py follows it with a bucket."""

from tests.e2e.support.guide import follow_guide


def test_the_guide_does_what_it_says(studio, nginx):
    follow_guide(studio, nginx.url)
