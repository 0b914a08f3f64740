"""From a recipe to a study with a known truth. None of it follows a model of the product's."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.ndimage import gaussian_filter
from scipy.special import expit
from scipy.stats import rankdata

from benchmarks.validity.noise import most_maps, noise_of, space_of
from benchmarks.validity.recipes import Recipe
from cogstruct.data.stack import Stack
from cogstruct.validation.design import Design

AFFECTED = "a"  # the class that has the planted effect
CURVES = (
    lambda age: 1 - 5 * np.exp((8 - age) / 8),  # fast in childhood, then level
    lambda age: ((age - 44) / 20) ** 2 - 1,
    lambda age: 2.5 * expit((age - 60) / 4) - 0.7,
)


class Study(NamedTuple):
    design: Design
    stack: Stack
    region: np.ndarray  # the columns that have the planted effect


class Population:
    """What all samples share: the sites, and how each cause shows in the maps."""

    def __init__(self, recipe: Recipe, rng: np.random.Generator) -> None:
        self.recipe, self.space = recipe, space_of(recipe.noise)
        self.n_sites = 1 if recipe.sites == "none" else rng.integers(2, recipe.people // 12 + 1)
        self.n_sites = min(self.n_sites, 8)
        self.site_levels = rng.normal(0, 0.6, self.n_sites) * (self.n_sites > 1)
        self.site_gains = np.exp(rng.normal(0, 0.3, self.n_sites))
        self.site_maps = self._patterns(self.n_sites, rng)
        self.usual_map, self.confound_map = self._patterns(2, rng)
        self.curve = CURVES[rng.integers(len(CURVES))]
        self.gain, self.heredity = rng.uniform(1.25, 2.5), rng.choice([0.7, 100])
        self.shares = rng.uniform(1, 4 if recipe.shape == "unequal" else 1, 6)
        self.n_cases = 0  # of the first sample, which sets how strong the effect is in all
        self.n_runs = rng.integers(4, 11) if recipe.people == 1 else rng.integers(3, 5)
        places = np.argwhere(self.space.mask)
        centres = places[rng.integers(len(places), size=2)]
        if recipe.has_lesions:  # where lesions are common enough to show anything
            common = noise_of(recipe.noise, np.arange(200), rng).mean(axis=0).argsort()[-30:]
            centres = places[rng.choice(common, 2)]
        near, far = np.linalg.norm(places - centres[:, None], axis=2)
        self.bump, self.noisy_region = (1 - near / 2.5).clip(0), far <= np.quantile(far, 0.25)

    def sample(self, n_people: int, rng: np.random.Generator) -> Study:
        recipe = self.recipe
        rows = self._maps_of(self._people(n_people, rng), rng)
        cases = rows["family"].nunique() if recipe.varies == "between" else len(rows)
        self.n_cases = self.n_cases or cases
        lesions = noise_of(recipe.noise, rows["person"].to_numpy(), rng) * recipe.has_lesions
        rows["volume"] = lesions.sum(axis=1)
        rows["outcome"] = self._outcome(rows, lesions, rng)
        rows = self._kept(rows, rng)
        values = lesions if recipe.has_lesions else self._activations(rows, rng)
        stack = Stack(values.astype(np.float32), self.space)
        return Study(self._design(rows), stack, (self.bump > 0) & bool(recipe.effect))

    def _patterns(self, count: int, rng: np.random.Generator) -> np.ndarray:
        boxes = gaussian_filter(rng.normal(size=(count, *self.space.mask.shape)), (0, 1, 1, 1))
        return boxes[:, self.space.mask] / boxes.std()

    def _people(self, count: int, rng: np.random.Generator) -> pd.DataFrame:
        sizes = rng.choice([1, 1, 2, 3, 4] if self.recipe.families else [1], count)
        family = np.repeat(np.arange(count), sizes)[:count]
        inherited = self.heredity * rng.normal(size=count)[family]
        return pd.DataFrame(
            {
                "person": np.arange(count),
                "family": family,
                "site": family % self.n_sites,
                "age": rng.uniform(8, 80, count),
                "sex": rng.choice(["F", "M"], count),
                "level": (inherited + rng.normal(size=count)) / np.hypot(self.heredity, 1),
                "side": rng.choice(["x", "y"], count),
            }
        )

    def _maps_of(self, people: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
        """A row per map. ``cause`` is what the confound adds to the outcome and to the maps."""
        recipe, conditions = self.recipe, np.zeros(1, int)
        if recipe.varies != "between":
            count = (recipe.classes // (1 + (recipe.varies == "both"))) or 3
            conditions = np.repeat(np.arange(count), 1 + (self.shares[:count] > 2.5))
        runs = np.arange(self.n_runs if recipe.key == "split=run" else 1)
        each = pd.MultiIndex.from_product(
            [runs, range(recipe.repeats), conditions], names=["run", "repeat", "condition"]
        )
        rows = people.merge(each.to_frame(index=False)[: most_maps(recipe.noise)], how="cross")
        if recipe.varies == "within":  # a confound of each map, which is greater in one class
            leaning = (rows["condition"] == 0) * (recipe.confound != "unrelated")
            rows["age"] = 8 + 72 * rng.beta(1 + leaning, 1)
        linear = (rows["age"] - 44) / 21
        rows["cause"] = self.curve(rows["age"]) if recipe.confound == "curved" else linear
        rows["cause"] *= recipe.confound in ("unrelated", "related", "curved")
        return rows

    def _outcome(
        self, rows: pd.DataFrame, lesions: np.ndarray, rng: np.random.Generator
    ) -> np.ndarray:
        recipe = self.recipe
        related = rows["cause"] * (recipe.confound != "unrelated")
        level = rows["level"] + self.site_levels[rows["site"]] + 0.8 * related
        if recipe.confound.startswith("size"):
            level += 1.2 * _standardised(np.sqrt(rows["volume"]))
        if recipe.has_lesions:
            level += 1.5 * recipe.effect * _standardised(lesions @ self.bump) / self.n_cases**0.5
        if not recipe.classes:
            passing = rng.normal(size=len(rows)) * (recipe.varies != "between")
            lasting = 0.8 * related if recipe.varies == "within" else level
            return self._shaped(np.asarray(lasting + 0.7 * passing))
        n_groups = {"between": recipe.classes, "within": 1, "both": 2}[recipe.varies]
        shares = self.shares[-n_groups:] / self.shares[-n_groups:].sum()
        # Equal levels make one group, so that relatives can share their class for certain.
        ranks = (rankdata(level.round(1) if self.heredity > 1 else level) - 0.5) / len(rows)
        group = np.searchsorted(np.cumsum(shares), 1 - ranks).clip(max=n_groups - 1)
        return np.array([*"abcdef"])[group * (recipe.classes // n_groups) + rows["condition"]]

    def _shaped(self, target: np.ndarray) -> np.ndarray:
        match self.recipe.shape:
            case "skewed":
                return np.exp(0.7 * target)
            case "tied":
                return 1.0 * np.searchsorted([0.5, 0.75, 0.9], rankdata(target) / len(target))
            case "outliers":
                return np.where(np.abs(target) > 1.9 * target.std(), 3, 1) * target
        return target

    def _marked(self, rows: pd.DataFrame) -> np.ndarray:
        """The group that may be noisier, or have fewer maps: a class, or the highest targets."""
        outcome = rows["outcome"]
        if self.recipe.classes:
            first = self.recipe.classes // 2 if self.recipe.varies == "both" else 1
            return outcome.isin([*"abc"[:first]]).to_numpy()
        return (outcome > outcome.quantile(0.7)).to_numpy()

    def _kept(self, rows: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
        chances = {"none": 0, "at random": 0.2, "by group": 0.8 * self._marked(rows)}
        is_first = ~rows["person"].duplicated()
        kept = is_first | (rng.random(len(rows)) >= chances[self.recipe.missing])
        return rows[kept].reset_index(drop=True)

    def _activations(self, rows: pd.DataFrame, rng: np.random.Generator) -> np.ndarray:
        recipe, (person, family, site) = self.recipe, rows[["person", "family", "site"]].values.T
        values = noise_of(recipe.noise, person, rng)
        if recipe.families:
            values = 0.6 * values + 0.8 * values[np.unique(family, return_index=True)[1][family]]
        if recipe.noisier == "some people":
            values *= np.exp(rng.normal(0, 0.4, person.max() + 1))[person, None]
        elif recipe.noisier != "nobody":
            where = self.noisy_region if "region" in recipe.noisier else 1
            more = values
            if recipe.key == "split=run":  # a gain on a person's lasting map would be an effect
                more = noise_of(recipe.noise, person, rng) * rng.choice([-2, 2], (len(rows), 1))
            values = values + (self.gain - 1) * self._marked(rows)[:, None] * where * more
        outcome = rows["outcome"].to_numpy()
        if recipe.own_patterns:
            own = self._patterns(person.max() + 1, rng)[person]
            values += (
                0.4 * own * _standardised(outcome == "b" if recipe.classes else outcome)[:, None]
            )
        signal = _standardised(outcome == AFFECTED if recipe.classes else outcome)
        values += np.outer(signal, self.bump) * recipe.effect / self.n_cases**0.5
        # A scanner's gain is on the noise here: else it would make the confound's effect differ.
        values *= self.site_gains[site, None]
        values += np.outer(rows["cause"], self.confound_map) + 0.7 * self.site_maps[site]
        return values + self.usual_map

    def _design(self, rows: pd.DataFrame) -> Design:
        recipe = self.recipe
        names = {"none": [], "size": [], "size declared": ["volume"], "unrelated": ["age", "sex"]}
        confounds = names.get(recipe.confound, ["age"]) + ["site"] * ("confounds" in recipe.sites)
        roles = {key: "site" for key in ("split", "study") if key in recipe.sites}
        roles |= {"family": "family"} if recipe.families else {}
        roles |= {
            "center": {"center": "person"},
            "across": {"across": "side"},
            "split=run": {"split": "run"},
        }.get(recipe.key, {})
        return Design(
            "label" if recipe.classes else "target",
            rows["outcome"].to_numpy(str if recipe.classes else float),
            rows["person"].to_numpy(str),
            columns=pd.DataFrame({"image": rows.index}),
            confounds=rows.astype({"site": str})[confounds] if confounds else pd.DataFrame(),
            factors={key: rows[column].to_numpy(str) for key, column in roles.items()},
            roles=roles,
        )


def _standardised(values: np.ndarray) -> np.ndarray:
    values = np.asarray(values, float)
    return (values - values.mean()) / (values.std() or 1)
