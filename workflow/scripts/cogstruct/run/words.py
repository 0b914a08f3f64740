"""Settings typed as key=value, for `cogstruct run` and `cogstruct check` alike."""

import re
from pathlib import Path

PROGRESS_BAR = "COGSTRUCT_PROGRESS_BAR"  # in the environment, it asks the workflow for one
SETTING = re.compile(r"[A-Za-z_][\w-]*=")
# Snakemake's flags that take such words of their own, and the settings that are rules' names too.
NAMES_RULES = re.compile(r"--set-.*|--groups?(-components)?|--batch|--consider-ancient")
TAKES_PAIRS = re.compile(rf"--res(ources)?|--default-resources|{NAMES_RULES.pattern}")
ALSO_RULES = ("dataset", "folds", "ontology", "voxel_size")
# With any of these, the user has asked for Snakemake's own account.
TALKATIVE = re.compile(r"-[a-z]*[pq]|--verbose|--printshellcmds|--quiet|--debug.*|--logger.*")
SETS_CORES = re.compile(r"-[a-z]*[cj]\w*|--(cores|jobs|profile|workflow-profile|executor)(=.*)?|-e")


def is_setting(word: str) -> bool:
    return bool(SETTING.match(word)) and not Path(word).exists()


def for_snakemake(words: list[str]) -> list[str]:
    """Bare settings join those of --config. Targets that follow a -- stay last."""
    words = [part for word in words for part in re.split(r"(?<=^--config)=", word)]
    end = words.index("--") if "--" in words else len(words)
    kept, settings, flag = [], [], ""
    for word in words[:end]:
        flag = word if word.startswith("-") else flag
        if is_setting(word) and not _belongs_to(flag, word.partition("=")[0]):
            settings.append(word)
        elif word not in ("-C", "--config"):
            kept.append(word)
    cores = [] if any(map(SETS_CORES.fullmatch, kept)) else ["--cores", "all"]
    return [*kept, *cores, *(["--config", *settings] if settings else []), *words[end:]]


def _belongs_to(flag: str, key: str) -> bool:
    if not TAKES_PAIRS.fullmatch(flag):
        return False
    from cogstruct.config.workflow import Config  # slow to import, and seldom needed

    return key not in Config.model_fields or (
        key in ALSO_RULES and bool(NAMES_RULES.fullmatch(flag))
    )


def wants_detail(words: list[str]) -> bool:
    return any(map(TALKATIVE.fullmatch, words))
