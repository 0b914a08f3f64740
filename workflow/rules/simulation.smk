rule simulate_classes:
    """Fit BSL and three penalised logistic regressions to simulated images, at one sample size."""
    output:
        out("work/bsl_simulation/{n}.npz"),
    log:
        out("logs/bsl_simulation/{n}.log"),
    wildcard_constraints:
        n=r"\d+",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=memory(0),
        runtime=minutes(2),
    params:
        settings("seed", repeats=CONFIG.bsl_simulation.repeats),
        code=code("simulate_classes.py"),
    script:
        "../scripts/simulate_classes.py"


rule bsl_simulation:
    """Redraw the three-class simulation of Park et al. Ask for this rule by name."""
    input:
        each("work/bsl_simulation/{n}.npz", n=CONFIG.bsl_simulation.sizes),
    output:
        directory(out("bsl_simulation")),
    log:
        out("logs/bsl_simulation.log"),
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=memory(0),
        runtime=minutes(0),
    params:
        code=code("bsl_simulation.py"),
    script:
        "../scripts/bsl_simulation.py"
