"""The works that the methods paragraph may cite."""

REFERENCES = {
    "Blei et al., 2003": (
        "Blei, Ng and Jordan (2003). Latent Dirichlet allocation. Journal of Machine Learning"
        " Research 3, 993–1022."
    ),
    "Dockès et al., 2020": (
        "Dockès et al. (2020). NeuroQuery, comprehensive meta-analysis of human brain mapping."
        " eLife 9, e53385."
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
    "Snoek et al., 2019": (
        "Snoek, Miletić and Scholte (2019). How to control for confounds in decoding analyses of"
        " neuroimaging data. NeuroImage 184, 741–760."
    ),
    "Tzourio-Mazoyer et al., 2002": (
        "Tzourio-Mazoyer et al. (2002). Automated anatomical labeling of activations in SPM using"
        " a macroscopic anatomical parcellation of the MNI MRI single-subject brain. NeuroImage."
    ),
    "Zhu et al., 2009": (
        "Zhu, Ahmed and Xing (2009). MedLDA: maximum margin supervised topic models for regression"
        " and classification. ICML."
    ),
}
