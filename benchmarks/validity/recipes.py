"""The traits of a study, drawn at random. Every default is the plainest case."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, fields, replace

import numpy as np

SIMULATED_NOISE = ("smooth", "skewed", "lesions")
REAL_NOISE = {"woo2014": 59, "hcp24": 30, "stroke": 944}  # and how many people each has
FEWEST = 8


@dataclass(frozen=True)
class Recipe:
    people: int = FEWEST  # or 1, whose runs are left out in turn
    noise: str = "smooth"
    classes: int = 2  # 0 for a target
    shape: str = "even"  # unequal, of classes; skewed, tied or outliers, of a target
    varies: str = "between"  # within, both
    repeats: int = 1  # of a person's maps
    missing: str = "none"  # at random, by group
    noisier: str = "nobody"  # a group, a group in a region, some people
    families: bool = False
    confound: str = "none"  # unrelated, related, curved; for lesions also size, size declared
    sites: str = "none"  # the keys that name them: confounds, split, confounds+split, study
    key: str = "none"  # center, across; split=run
    own_patterns: bool = False  # each person has an effect, but they share none
    effect: float = 0.0  # about the z of the planted region's peak

    @property
    def has_lesions(self) -> bool:
        return self.noise in ("lesions", "stroke")

    @property
    def is_predictable(self) -> bool:
        """A decoder may rightly use a group's noise, a lesion's size, or a person's own pattern."""
        # One class has those patterns, and so more noise, unless another is its mirror image.
        is_lopsided = self.classes > 2 or self.shape == "unequal"
        return bool(
            self.effect
            or self.noisier.startswith("a group")
            or self.confound == "size"
            or (self.own_patterns and (is_lopsided or self.key == "split=run"))
        )

    def traits(self) -> dict[str, str]:
        sizes = {1: "one person", 20: "8 to 20", 60: "21 to 60", 300: "61 to 300"}
        found = asdict(self) | {
            "people": next(name for most, name in sizes.items() if self.people <= most),
            "classes": {0: "target", 2: "2"}.get(self.classes, "3 to 6"),
        }
        return {name: str(value) for name, value in found.items() if name != "effect"}

    def simpler(self) -> Iterator["Recipe"]:
        """Each with one trait less, or half the people."""
        for part in fields(self):
            if part.name not in ("people", "effect") and getattr(self, part.name) != part.default:
                yield coherent(replace(self, **{part.name: part.default}))
        if self.people > FEWEST:
            yield coherent(replace(self, people=max(self.people // 2, FEWEST)))

    def __str__(self) -> str:
        own = (f for f in fields(self) if getattr(self, f.name) != f.default or f.name == "people")
        return f"Recipe({', '.join(f'{f.name}={getattr(self, f.name)!r}' for f in own)})"


def draw(rng: np.random.Generator, noises: Sequence[str], planted: bool = False) -> Recipe:
    def one_of(*options):
        """An option that is given twice is twice as likely."""
        return options[rng.integers(len(options))]

    noise, classes = one_of("smooth", *noises), one_of(0, 0, 0, 0, 2, 2, 2, 2, 3, 4, 5, 6)
    most = min(REAL_NOISE.get(noise, 300), 300)
    recipe = Recipe(
        1 if rng.random() < 0.08 else round(FEWEST * (most / FEWEST) ** rng.random()),
        noise,
        classes,
        one_of("even", "unequal") if classes else one_of("even", "skewed", "tied", "outliers"),
        one_of("between", "between", "within", "both"),
        one_of(1, 1, 2, 3),
        one_of("none", "none", "at random", "by group"),
        one_of("nobody", "nobody", "nobody", "a group", "a group in a region", "some people"),
        one_of(False, False, False, True),
        one_of("none", "none", "none", "unrelated", "related", "curved"),
        one_of(*["none"] * 6, "confounds", "split", "confounds+split", "study"),
        one_of("none", "none", "none", "center", "across", "split=run"),
        one_of(False, False, False, True),
        round(rng.uniform(3, 10), 1) * planted,
    )
    if recipe.has_lesions and rng.random() < 0.6:
        recipe = replace(recipe, confound=one_of("size", "size declared"))
    return coherent(recipe)


def coherent(recipe: Recipe) -> Recipe:
    """Without the traits that the others rule out."""

    def put(**changes):
        nonlocal recipe
        recipe = replace(recipe, **changes)

    if recipe.has_lesions:
        put(varies="between", repeats=1, missing="none", noisier="nobody", families=False)
        put(people=max(recipe.people, 20))
    elif recipe.confound.startswith("size"):
        put(confound="related")
    if recipe.people == 1:
        put(varies="within", key="split=run", families=False, own_patterns=False)
        put(noisier=recipe.noisier.replace("some people", "nobody"))
    if recipe.noise == "woo2014" and recipe.key == "split=run":  # four maps make no runs
        put(noise="hcp24", people=min(recipe.people, REAL_NOISE["hcp24"]))
    if recipe.people < 24:
        put(sites="none", families=recipe.families and recipe.people >= 16)
    if recipe.classes and recipe.varies == "both":
        put(classes=6 if recipe.classes > 4 else 4)  # two groups, by the conditions
    if recipe.varies == "between":
        put(classes=min(recipe.classes, max(recipe.people // 6, 2)), own_patterns=False)
    if recipe.varies == "within" and recipe.missing == "by group":
        put(missing="at random")
    if recipe.missing != "none" and recipe.varies == "between":
        put(repeats=max(recipe.repeats, 2))
    is_possible = {
        "center": recipe.varies == "within" and recipe.missing == "none",
        "split=run": recipe.varies == "within" and "split" not in recipe.sites,
        "across": recipe.people >= 40,
    }
    if not is_possible.get(recipe.key, True):
        put(key="none")
    if (recipe.shape == "unequal") != bool(recipe.classes) and recipe.shape != "even":
        put(shape="even")
    return recipe
