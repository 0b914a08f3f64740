"""A methods paragraph, written from the settings that ran, and its references."""

from collections.abc import Iterable, Iterator

from cogstruct.registry import MODELS
from cogstruct.report.results import Results

REFERENCES = {
    "Blei et al., 2003": (
        "Blei, Ng and Jordan (2003). Latent Dirichlet allocation. Journal of Machine Learning"
        " Research 3, 993–1022."
    ),
    "Haufe et al., 2014": (
        "Haufe et al. (2014). On the interpretation of weight vectors of linear models in"
        " multivariate neuroimaging. NeuroImage 87, 96–110."
    ),
    "Jenkinson et al., 2002": (
        "Jenkinson, Bannister, Brady and Smith (2002). Improved optimization for the robust and"
        " accurate linear registration and motion correction of brain images. NeuroImage 17,"
        " 825–841."
    ),
    "Koyejo et al., 2013": (
        "Koyejo, Patel, Ghosh and Poldrack (2013). Learning predictive cognitive structure from"
        " fMRI using supervised topic models. Pattern Recognition in Neuroimaging."
    ),
    "Nadeau and Bengio, 2003": (
        "Nadeau and Bengio (2003). Inference for the generalization error. Machine Learning 52,"
        " 239–281."
    ),
    "Nichols and Holmes, 2002": (
        "Nichols and Holmes (2002). Nonparametric permutation tests for functional neuroimaging."
        " Human Brain Mapping 15, 1–25."
    ),
    "Park et al., 2013": (
        "Park, Koyejo, Ghosh, Poldrack and Pillow (2013). Bayesian structure learning for"
        " functional neuroimaging. AISTATS."
    ),
    "Shan and Banerjee, 2011": (
        "Shan and Banerjee (2011). Mixed-membership naive Bayes models. Data Mining and Knowledge"
        " Discovery 23, 1–62."
    ),
    "Zhu et al., 2009": (
        "Zhu, Ahmed and Xing (2009). MedLDA: maximum margin supervised topic models for regression"
        " and classification. ICML."
    ),
}
DESCRIPTIONS = {
    "lda": "latent Dirichlet allocation (Blei et al., 2003) with a linear SVM",
    "dlda": "discriminative LDA (Shan and Banerjee, 2011)",
    "mmnb": "fast mixed-membership naive Bayes (Shan and Banerjee, 2011) with a linear SVM",
    "dmmnb": "fast discriminative mixed-membership naive Bayes (Shan and Banerjee, 2011)",
    "medlda": "MedLDA (Zhu et al., 2009)",
    "concept": "a supervised model of each map as a non-negative mixture of signed topic maps",
    "bsl": "Bayesian structure learning (Park et al., 2013), with its prior set by the evidence",
    "svm": "a one-vs-all linear SVM",
    "shrinkage_lda": "shrinkage linear discriminant analysis",
}


def methods(results: Results) -> tuple[str, list[str]]:
    text = " ".join([*_data(results), *_models(results), *_statistics(results)])
    return text, [full for cited, full in REFERENCES.items() if cited in text]


def _data(results: Results) -> Iterator[str]:
    config, inputs = results.config, results.tables["inputs"]
    kind = ("simulated " if results.run["simulated"] else "") + (
        "maps" if results.spatial else "feature vectors"
    )
    yield (
        f"We analysed {len(inputs)} {kind} from {inputs['subject'].nunique()} subjects with "
        f"cogstruct {results.run['versions']['cogstruct']} (seed {config['seed']})."
    )
    if results.literal:
        yield (
            f"Following Koyejo et al., 2013, the {config['folds']} stratified folds ignored"
            " subjects, and all settings were chosen on the scored folds, so scores are"
            " optimistic."
        )
    else:
        yield (
            f"Models were scored on {config['folds']} stratified folds that kept each subject on"
            f" one side; all settings were chosen on {config['inner_folds']} inner folds of the"
            " training subjects."
        )
    if results.metric == "balanced_accuracy":
        yield "Classes differed in size, and counted equally in training, tuning and scoring."
    if not results.spatial:
        yield "Each feature was divided by its SD in the training subjects."
        return
    program = (
        "FSL's FLIRT"
        if results.run["resampler"] == "flirt"
        else "a reimplementation of FLIRT's resampling"
    )
    if config["mask"]:
        yield "Maps were set to zero outside the given mask."
    region = "the given mask" if config["mask"] else "the MNI152 brain"
    rule = "varied among the" if results.run["zeros"] == "value" else "were covered by nearly all"
    yield (
        f"Maps were resampled by {program} (Jenkinson et al., 2002), keeping voxels of {region}"
        f" that {rule} training maps."
    )
    sizes = results.tables["voxel_size"]
    if sizes["voxel_size"].nunique() == 1:
        yield f"Voxels measured {sizes['voxel_size'].iloc[0]:g} mm."
    else:
        choice = (
            "coarsest voxel size at which a linear SVM came within one standard error of its best"
            if results.classifies
            else "voxel size at which ridge regression did best"
        )
        chosen = _listed(sorted(set(sizes["voxel_size"][sizes["selected"] == 1])), "or")
        yield (
            f"Of {_listed(sizes['voxel_size'].unique())} mm, each fold took the {choice} ({chosen}"
            " mm)."
        )


def _models(results: Results) -> Iterator[str]:
    config = results.config
    named = {name: DESCRIPTIONS.get(name, MODELS[name].title.lower()) for name in results.models}
    if fitted := [text for name, text in named.items() if not MODELS[name].baseline]:
        yield f"We fitted {_listed(fitted)}."
    if any(MODELS[name].from_lda for name in results.models):
        levels = "largest value" if results.literal else "upper percentiles"
        yield (
            "The discrete models saw each voxel and sign as a word with 20 levels, set from the"
            f" training maps' {levels} (Koyejo et al., 2013)."
        )
    if variational := [name for name in results.topic_models if name != "concept"]:
        penalty = (
            f", and C from {_listed(config['c_grid'])}"
            if set(variational) - {"dlda", "dmmnb"}
            else ""
        )
        yield (
            f"Variational fits kept the best bound of {config['restarts']}"
            f" start{'s' * (config['restarts'] > 1)}, with the number of topics chosen from"
            f" {_listed(config['n_topics'])}{penalty}."
        )
    if "concept" in results.models:
        counts = results.rows("tuning", model="concept")["n_topics"].unique()
        yield f"The concept model's number of topics was chosen from {_listed(counts)}."
        yield from _concept_parts(results)
    if "bsl" in results.models and (plain := _without_structure(results)):
        yield (
            f"In {plain} BSL fits, smoothness and clusters did not help in left-out people, and"
            " were dropped."
        )
    if baselines := [text for name, text in named.items() if MODELS[name].baseline]:
        yield f"As baselines, {_listed(baselines)} had scaling and penalty chosen in the same way."


def _concept_parts(results: Results) -> Iterator[str]:
    on = [part for part, used in results.config["concept"].items() if used]
    shapes = ("smoothness", "sparsity", "symmetry") if results.spatial else ("sparsity",)
    if tuned := [part for part in on if part in shapes]:
        yield (
            f"The {_listed(tuned)} of its topics had their strength chosen within the training"
            " subjects."
        )
    uses = {"named_topics": "to name topics", "concept_target": "as a target"}
    if results.has_ontology and (used := [uses[part] for part in on if part in uses]):
        yield f"It used the ontology {_listed(used)}."


def _without_structure(results: Results) -> str:
    fits = results.rows("fits", model="bsl")
    dropped = (fits["structured"] == 0).sum() * any(results.config["bsl"].values())
    return f"{dropped} of {len(fits)}" if dropped else ""


def _statistics(results: Results) -> Iterator[str]:
    test = results.tables["permutation"].iloc[0]
    size = f" at {test['voxel_size']:g} mm" if results.spatial else ""
    shuffles = {"between": "between people's mean maps", "within": "within each person"}
    tested = [shuffles[effect] for effect in results.tables["permutation"]["effect"]]
    shared = " p-values were doubled for the two tests." * (len(tested) > 1)
    yield (
        "Intervals come from a jackknife over subjects, widened for the training maps that folds"
        " share (Nadeau and Bengio, 2003). To test against chance, a ridge decoder fixed in"
        f" advance{size} was refitted under {test['n_permutations']} permutations"
        f" {' and as many '.join(tested)}. The largest correlation in each permutation set a"
        f" family-wise threshold (Nichols and Holmes, 2002); all other maps are descriptive."
        f"{shared} Reliability is the correlation between fits to two disjoint halves of the"
        " subjects."
    )
    if "patterns" in set(results.tables["maps"]["kind"]):
        yield "Decoder weights were also turned into activation patterns (Haufe et al., 2014)."


def _listed(items: Iterable[object], last: str = "and") -> str:
    *head, tail = (f"{item:g}" if isinstance(item, float) else str(item) for item in items)
    return f"{', '.join(head)} {last} {tail}" if head else tail
