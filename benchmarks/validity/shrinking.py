"""From a study in which a claim fails to the plainest kind in which it still does."""

from collections.abc import Callable

from benchmarks.validity.recipes import Recipe


def shrunk(recipe: Recipe, fails: Callable[[Recipe], bool]) -> Recipe:
    """Takes away one trait after another, for as long as ``fails`` holds."""
    while simpler := next(filter(fails, (one for one in recipe.simpler() if one != recipe)), None):
        recipe = simpler
    return recipe
