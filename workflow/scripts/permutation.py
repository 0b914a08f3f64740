from cogstruct import archive
from cogstruct.data.stack import read_detail, read_stacks
from cogstruct.run.job import step
from cogstruct.stats.associations import association_table
from cogstruct.stats.detail import Detail
from cogstruct.stats.differences import difference_maps
from cogstruct.stats.evidence import fixed_view, weigh_evidence
from cogstruct.tables import write_table

with step() as job:
    design, stacks = archive.load(job.input.design), read_stacks(job.input.stacks)
    fine = read_detail(job.input.stacks)
    tests, found = weigh_evidence(design, stacks, fine=fine, **job.params[0])
    write_table(job.output.table, tests)
    if design.kind == "label":
        found.append(
            difference_maps(Detail(fixed_view(design, stacks), fine), job.params[0]["seed"])
        )
    archive.save(job.output.maps, found)
    write_table(job.output.associations, association_table(design))
