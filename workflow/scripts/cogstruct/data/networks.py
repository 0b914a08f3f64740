"""The concepts and tasks of the simulated study. The places are plausible, and no atlas."""

# Blobs as (x, y, z in MNI mm, height). One marked with ± lies in both hemispheres.
Blob = tuple[str, int, int, float]
NETWORKS: dict[str, list[Blob]] = {
    "vision": [("±12", -90, 2, 1), ("±32", -84, 6, 0.9), ("±28", -68, -12, 0.8)],
    "hearing": [("±54", -20, 8, 1.1), ("±60", -36, 12, 0.8), ("±52", -4, -4, 0.7)],
    "hand movement": [("-38", -22, 56, 1.2), ("0", -6, 56, 0.9), ("20", -52, -22, 0.9),
                      ("-26", -4, 2, 0.6), ("38", -22, 56, -0.5)],
    "language": [("-50", 22, 14, 1.1), ("-56", -44, 0, 1.1), ("-50", 10, -22, 0.8),
                 ("-44", 2, 48, 0.6), ("54", -34, 0, 0.5)],
    "working memory": [("±42", 32, 28, 0.9), ("±40", -50, 46, 0.9), ("0", 18, 46, 0.7),
                       ("0", 52, -6, -0.6), ("0", -54, 26, -0.6)],
    "reward": [("±12", 10, -8, 1.2), ("0", 44, -12, 1), ("0", -18, -12, 0.7), ("0", -32, 34, 0.6)],
    "spatial attention": [("±26", -4, 56, 0.9), ("±22", -64, 56, 1), ("±46", -68, 2, 0.7)],
    "emotion": [("±24", -4, -18, 1.2), ("±32", 28, -16, 0.7), ("0", 34, 8, 0.7)],
    "mentalizing": [("±52", -58, 24, 1), ("0", 56, 24, 0.9), ("0", -56, 38, 0.9)],
    "inhibition": [("50", 18, 6, 1.1), ("6", 16, 56, 0.9), ("±34", 22, -2, 0.7),
                   ("58", -42, 34, 0.8), ("-38", -22, 56, -0.4)],
    "episodic memory": [("±26", -26, -14, 1), ("±12", -54, 12, 0.8), ("±42", -74, 32, 0.7)],
    "pain": [("±38", 4, 4, 1), ("0", 10, 36, 0.9), ("±56", -26, 24, 0.8), ("±12", -18, 6, 0.6)],
}  # fmt: skip

# In the order of the concepts they need, so that the first tasks go with the first concepts.
TASKS: dict[str, tuple[str, ...]] = {
    "audiovisual matching": ("vision", "hearing"),
    "visual reaction": ("vision", "hand movement"),
    "paced tapping": ("hearing", "hand movement"),
    "story listening": ("hearing", "language"),
    "sentence reading": ("vision", "language"),
    "visual n-back": ("vision", "hand movement", "working memory"),
    "verbal rehearsal": ("language", "working memory"),
    "tone n-back": ("hearing", "working memory"),
    "gambling": ("vision", "reward"),
    "effort for money": ("hand movement", "reward"),
    "delay discounting": ("working memory", "reward"),
    "visual search": ("vision", "spatial attention"),
    "mental rotation": ("working memory", "spatial attention"),
    "fearful faces": ("vision", "emotion"),
    "emotional words": ("language", "emotion"),
    "false belief": ("language", "mentalizing"),
    "trust game": ("reward", "mentalizing"),
    "stop signal": ("hand movement", "inhibition"),
    "antisaccade": ("spatial attention", "inhibition"),
    "word recognition": ("language", "episodic memory"),
    "route recall": ("spatial attention", "episodic memory"),
    "threat of shock": ("emotion", "pain"),
    "empathy for pain": ("mentalizing", "pain"),
}
