rule scores:
    """Gather the folds into predictions, scores and the record of each fit."""
    input:
        design=out("work/design.npz"),
        stacks=out("work/stacks"),
        sweeps=each("work/sweeps/{split}.npz", split=[*FOLDS, "all"]),
        trials=each("work/trials/{model}-{fold}.npz", model=PLAN.models, fold=FOLDS),
        refits=each("work/refits/{model}.npz", model=PLAN.models),
        recoveries=each("work/recoveries/{model}.npz", model=RECOVERING),
    output:
        **tables("predictions", "fits", "tuning", "voxel_size"),
        **only_if(PLAN.outcome == "label", tables("recall", "confusion", "pairs", "roc")),
        **only_if(CONFIG.split, tables("fold_scores")),
        **only_if(PLAN.has_studies, tables("study_scores")),
        scores=shown(out("tables/scores.tsv"), "scores", "Prediction"),
    log:
        out("logs/scores.log"),
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=memory(2),
        runtime=minutes(0.05),
    params:
        fixed(**CONFIG.search()),
        code=code("scores.py", *MODELS[PLAINEST[PLAN.outcome]].modules),
    script:
        "../scripts/scores.py"


rule ontology_score:
    input:
        ontology=out("work/ontology.npz"),
        recoveries=each("work/recoveries/{model}.npz", model=RECOVERING),
    output:
        shown(out("tables/ontology.tsv"), "ontology", "Topics and maps"),
    log:
        out("logs/ontology_score.log"),
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=memory(0),
        runtime=minutes(0),
    params:
        settings("permutations", "seed"),
        code=code("ontology_score.py"),
    script:
        "../scripts/ontology_score.py"


rule permutation:
    """With no model: whether the maps beat chance, where they differ, and what else could explain it."""
    input:
        design=out("work/design.npz"),
        stacks=out("work/stacks"),
    output:
        **tables("associations"),
        table=shown(out("tables/permutation.tsv"), "permutation", "Prediction"),
        maps=out("work/unfitted_maps.npz"),
    log:
        out("logs/permutation.log"),
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=memory(12),
        runtime=minutes(1),
    params:
        settings("permutations", "seed"),
        code=code("permutation.py"),
    script:
        "../scripts/permutation.py"


rule brain_maps:
    """Write topics, weights and significant voxels as images, with their peaks and loadings."""
    input:
        study=out("work/study.npz"),
        design=out("work/design.npz"),
        stacks=out("work/stacks"),
        refits=each("work/refits/{model}.npz", model=PLAN.models),
        tests=out("tables/permutation.tsv"),
        unfitted=out("work/unfitted_maps.npz"),
        ontology=only_if(PLAN.has_ontology, out("work/ontology.npz")),
    output:
        **tables("maps"),
        **only_if(PLAN.having("regions"), tables("clusters")),
        **only_if(PLAN.having("topics"), tables("proportions", "loadings", "map_loadings")),
        peaks=shown(out("tables/peaks.tsv"), "peaks", "Topics and maps"),
        folder=directory(out("maps")),
    log:
        out("logs/brain_maps.log"),
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=memory(12),
        runtime=minutes(0.5),
    params:
        settings("atlas", "atlas_labels"),
        files=fingerprint(PLAN.atlas_files),
        code=code("brain_maps.py"),
    script:
        "../scripts/brain_maps.py"


rule names:
    """Suggest from the literature what each topic and pattern means."""
    input:
        refits=each("work/refits/{model}.npz", model=PLAN.models),
        ontology=only_if(PLAN.has_ontology, out("work/ontology.npz")),
    output:
        **tables("names"),
        **only_if(PLAN.has_ontology, tables("matches")),
    log:
        out("logs/names.log"),
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=memory(2),
        runtime=minutes(0),
    params:
        code=code("names.py"),
    script:
        "../scripts/names.py"
