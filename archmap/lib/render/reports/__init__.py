"""Reports 01-09. Each has a view, which picks and arranges what its template shows."""

FILES = {
    "01": "01_Résumé_Exécutif.md",
    "02": "02_Diagramme_Architecture.md",
    "03": "03_Diagramme_Flux_Données.md",
    "04": "04_Diagramme_Séquence.md",
    "05": "05_Inventaire_Actifs_Modules.md",
    "06": "06_Inventaire_Actifs_API.md",
    "07": "07_Inventaire_Actifs_Stockage.md",
    "08": "08_Matrice_Dépendances.md",
    "09": "09_Rapport_Vérification_Granularité.md",
}
