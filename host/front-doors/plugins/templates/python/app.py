"""The tools of wit/plugin.wit. componentize-py makes the `wit_world` module from that file."""

import wit_world
from componentize_py_types import Err


class WitWorld(wit_world.WitWorld):
    def count_words(self, request: wit_world.Request) -> int:
        if not request.text.strip():
            # An error starts with a code, then gives the cause and the next step.
            raise Err("invalid-argument: `text` is empty. Give some words.")
        return sum(len(word) >= (request.min_length or 1) for word in request.text.split())
