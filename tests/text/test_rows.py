import numpy as np

from ppl_tweetsum.text.rows import fetch_in_turn


def test_no_more_than_two_blocks_are_ever_queued():
    queued, lengths = set(), []

    class Block:
        def __init__(self, number):
            self.number = number
            queued.add(number)
            lengths.append(len(queued))

        def __array__(self, dtype=None, copy=None):
            queued.discard(self.number)
            return np.array([self.number])

    assert fetch_in_turn(map(Block, range(50))).tolist() == list(range(50))
    assert max(lengths) == 2
