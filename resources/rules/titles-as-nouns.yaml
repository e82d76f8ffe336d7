description: >-
  Before MT, “Installing the server” becomes “Installation of the server” (Aranberri 2009).
  Written for a rule-based engine of 2009, so try it on yours with “Did it help?”.
rules:
  - name: -ing title as a noun
    stage: before
    source_language: en
    target_languages: [de, es, fr, ja]
    is_regex: true
    match_case: false
    pattern: |
      (?x)\b
      (?<= (?: ^[^\w"“]* (?!.*[.!?:;…]\s*$) | (?<!\w)["“] )  # A title, or one in quotation marks
           (?-i: About[ ] | (?=\p{Lu}) ) )
      (\L<words>)
      (?= [ ]+ [\w\ufffc"“] )
      (?! [ ]+ (?: about|across|after|and|as|at|before|between|by|down|for|from|if|in|into|of|off
                  |on|or|out|over|through|to|under|up|via|when|whether|while|with|within|without
                  |how|that|what|which ) \b )
    replacement: '\T<1> of'
    note: Leaves one-word titles, joined verbs, and titles where “of” would meet a preposition.
    table: {
      accessing: access, activating: activation, adding: addition, adjusting: adjustment,
      administering: administration, analysing: analysis, analyzing: analysis,
      applying: application, approving: approval, assigning: assignment, attaching: attachment,
      authenticating: authentication, backing up: backup, calculating: calculation,
      canceling: cancellation, cancelling: cancellation, changing: modification,
      checking: verification, choosing: choice, combining: combination, comparing: comparison,
      compiling: compilation, completing: completion, compressing: compression,
      configuring: configuration, confirming: confirmation, connecting: connection,
      controlling: control, converting: conversion, copying: copy, correcting: correction,
      creating: creation, customising: customisation, customizing: customization,
      deactivating: deactivation, defining: definition, deleting: deletion, deploying: deployment,
      detecting: detection, disabling: deactivation, disconnecting: disconnection,
      displaying: display, distributing: distribution, downloading: download,
      duplicating: duplication, editing: modification, enabling: activation,
      encrypting: encryption, entering: entry, excluding: exclusion, executing: execution,
      exporting: export, extracting: extraction, generating: generation,
      identifying: identification, importing: import, initializing: initialization,
      inserting: insertion, installing: installation, integrating: integration, launching: launch,
      locating: location, maintaining: maintenance, managing: management, migrating: migration,
      modifying: modification, optimizing: optimization, organizing: organization,
      performing: execution, preparing: preparation, preventing: prevention,
      protecting: protection, publishing: publication, recovering: recovery,
      redirecting: redirection, reducing: reduction, registering: registration,
      reinstalling: reinstallation, removing: removal, repairing: repair, replacing: replacement,
      resetting: reset, resolving: resolution, restarting: restart, restoring: restoration,
      resuming: resumption, retrieving: retrieval, reviewing: review, rotating: rotation,
      selecting: selection, setting up: setup, specifying: specification, storing: storage,
      submitting: submission, synchronizing: synchronization, testing: test,
      transferring: transfer, translating: translation, uninstalling: uninstallation,
      updating: update, upgrading: upgrade, uploading: upload, using: use, validating: validation,
      verifying: verification, viewing: display
    }
