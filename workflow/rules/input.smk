if PLAN.dataset:

    rule dataset:
        """Simulate or download a named study."""
        output:
            directory(out("data")),
        log:
            out("logs/dataset.log"),
        conda:
            ENVIRONMENT
        threads: 1
        resources:
            mem_mb=memory(0),
            runtime=minutes(1),
        params:
            settings("dataset", *only_if(PLAN.dataset.simulated, ["seed", "demo"])),
            code=code("dataset.py", PLAN.dataset.module),
        script:
            "../scripts/dataset.py"


rule audit:
    """Check all of the input, and name every problem at once."""
    input:
        data=only_if(PLAN.dataset, out("data")),
    output:
        **tables("inputs"),
        study=out("work/study.npz"),
    log:
        out("logs/audit.log"),
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=memory(1),
        runtime=minutes(0.2),
    params:
        fixed(**{key: PLAN.source[key] for key in PLAN.source if key not in PLAN.only_checked}),
        files=fingerprint(
            PLAN.files
            + PLAN.mask_files
            + PLAN.mesh_files
            + only_if(CONFIG.features, PLAN.atlas_files)
        ),
        code=code("audit.py"),
    script:
        "../scripts/audit.py"


rule ontology:
    input:
        study=out("work/study.npz"),
    output:
        out("work/ontology.npz"),
    log:
        out("logs/ontology.log"),
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=memory(0),
        runtime=minutes(0),
    params:
        fixed(file=PLAN.source["ontology"]),
        files=fingerprint([CONFIG.ontology]),
        code=code("ontology.py"),
    script:
        "../scripts/ontology.py"


rule folds:
    input:
        study=out("work/study.npz"),
    output:
        out("work/design.npz"),
    log:
        out("logs/folds.log"),
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=memory(0),
        runtime=minutes(0),
    params:
        settings("positive"),
        protocol=CONFIG.protocol,
        folds=CONFIG.folds,
        seed=CONFIG.seed,
        code=code("folds.py"),
    script:
        "../scripts/folds.py"
