description: >-
  After MT into French: an infinitive or a noun after verbs such as “éviter” and “inclure”, where
  the English has an -ing form (Aranberri 2009).
  Written for a rule-based engine of 2009, so try it on yours with “Did it help?”.
rules:
  - name: Infinitive after éviter, recommander and risquer
    source_language: en
    target_languages: [fr]
    is_regex: true
    match_case: false
    pattern: '\b(?<=\b(?:évit|recommand|risqu)\w* )(?:en )?(\L<words>)\b'
    replacement: '\T<1>'
    condition: '\b(?:avoid|recommend|risk)\w* \w+ing\b'
    table: {
      activant: "d'activer", ajoutant: "d'ajouter", configurant: de configurer,
      copiant: de copier, créant: de créer, désactivant: de désactiver,
      désinstallant: de désinstaller, exécutant: "d'exécuter", exportant: "d'exporter",
      important: "d'importer", installant: "d'installer", modifiant: de modifier,
      redémarrant: de redémarrer, restaurant: de restaurer, sauvegardant: de sauvegarder,
      sélectionnant: de sélectionner, stockant: de stocker, supprimant: de supprimer,
      utilisant: "d'utiliser"
    }

  - name: Noun after inclure, empêcher and démarrer
    source_language: en
    target_languages: [fr]
    is_regex: true
    match_case: false
    pattern: '\b(?<=\b(?:inclu|empêch|démarr)\w* )(?:en |de |d[''’])?(\L<words>)\b(?= (?:l[ae]s? |l[''’]|une? |des ))'
    replacement: '\T<1> de'
    condition: '\b(?:includ|prevent|start)\w* \w+ing\b'
    table: {
      activer: "l'activation", activant: "l'activation", ajouter: "l'ajout", ajoutant: "l'ajout",
      configurer: la configuration, configurant: la configuration, copier: la copie,
      copiant: la copie, créer: la création, créant: la création, désactiver: la désactivation,
      désactivant: la désactivation, désinstaller: la désinstallation,
      désinstallant: la désinstallation, exécuter: "l'exécution", exécutant: "l'exécution",
      exporter: "l'exportation", exportant: "l'exportation", importer: "l'importation",
      important: "l'importation", installer: "l'installation", installant: "l'installation",
      modifier: la modification, modifiant: la modification, redémarrer: le redémarrage,
      redémarrant: le redémarrage, restaurer: la restauration, restaurant: la restauration,
      sauvegarder: la sauvegarde, sauvegardant: la sauvegarde, sélectionner: la sélection,
      sélectionnant: la sélection, stocker: le stockage, stockant: le stockage,
      supprimer: la suppression, supprimant: la suppression, utiliser: "l'utilisation",
      utilisant: "l'utilisation"
    }

  - name: Contraction after that noun
    source_language: en
    target_languages: [fr]
    is_regex: true
    match_case: false
    pattern: '\b(?<=\b(?:inclu|empêch|démarr)\w* (?:l''|l[ae] )\w+ )(\L<words>)(?= )'
    replacement: '\T<1>'
    condition: '\b(?:includ|prevent|start)\w* \w+ing\b'
    table: {
      de le: du, de les: des, de des: de, de un: "d'un", de une: "d'une"
    }
