rule resample:
    """Bring all maps to one grid, at each voxel size."""
    input:
        study=out("work/study.npz"),
    output:
        directory(out("work/stacks")),
    log:
        out("logs/resample.log"),
    conda:
        ENVIRONMENT
    threads: 4
    resources:
        mem_mb=memory(2),
        runtime=minutes(0.5),
    params:
        fixed(**CONFIG.resampling()),
        code=code("resample.py"),
    script:
        "../scripts/resample.py"


rule voxel_size:
    """Choose the voxel size from one split's training subjects."""
    input:
        design=out("work/design.npz"),
        stacks=out("work/stacks"),
    output:
        out("work/sweeps/{split}.npz"),
    log:
        out("logs/voxel_size/{split}.log"),
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=memory(12),
        runtime=minutes(0.2),
    params:
        fixed(**CONFIG.search()),
        code=code("voxel_size.py", *SWEEPING),
    script:
        "../scripts/voxel_size.py"
