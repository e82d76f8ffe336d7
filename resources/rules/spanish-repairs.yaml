description: >-
  After MT into Spanish: -ing forms, articles, times and centuries (Aranberri 2009; Rico and Ariano
  2014). Written for the rule-based engines of those years, so try it on yours with “Did it help?”.
rules:
  - name: No article before an infinitive title
    source_language: en
    target_languages: [es]
    is_regex: true
    pattern: '(?<=^\W*)El (?!(?:alquiler|hogar|lugar|mar|par|placer|primer|taller|tercer|titular)\b)(\p{Ll}*[aei]r)\b'
    replacement: '\U<1>'
    condition: '^\W*(?:About )?(?!During|String|Something|Nothing)\p{L}{2,}ing\b(?!.*[.!?]\s*$)'

  - name: Gerund title as an infinitive
    source_language: en
    target_languages: [es]
    is_regex: true
    match_case: false
    pattern: '\b(?<=^\W*)(\L<words>)\b'
    replacement: '\T<1>'
    condition: '^\W*(?:About )?(?!During|String|Something|Nothing)\p{L}{2,}ing\b(?!.*[.!?]\s*$)'
    table: &infinitives {
      abriendo: abrir, actualizando: actualizar, agregando: agregar, almacenando: almacenar,
      añadiendo: añadir, cambiando: cambiar, configurando: configurar, copiando: copiar,
      creando: crear, definiendo: definir, desinstalando: desinstalar, ejecutando: ejecutar,
      eliminando: eliminar, enviando: enviar, exportando: exportar, guardando: guardar,
      importando: importar, imprimiendo: imprimir, iniciando: iniciar, instalando: instalar,
      modificando: modificar, ofreciendo: ofrecer, procesando: procesar, realizando: realizar,
      recibiendo: recibir, restaurando: restaurar, seleccionando: seleccionar,
      supervisando: supervisar, trabajando: trabajar, usando: usar, utilizando: utilizar
    }

  - name: Noun after recomendar and detener
    source_language: en
    target_languages: [es]
    is_regex: true
    match_case: false
    pattern: '\b(?<=\b(?:recom(?:ie|e)nd|det(?:ie|e)n|detuv)\w* )el (\L<words>)\b'
    replacement: '\T<1>'
    condition: '\b(?:recommend|stop)\w* \w+ing\b'
    table: {
      actualizar: la actualización, agregar: la adición, almacenar: el almacenamiento,
      configurar: la configuración, copiar: la copia, crear: la creación,
      desinstalar: la desinstalación, ejecutar: la ejecución, eliminar: la eliminación,
      enviar: el envío, exportar: la exportación, importar: la importación,
      instalar: la instalación, modificar: la modificación, procesar: el procesamiento,
      realizar: la realización, restaurar: la restauración, seleccionar: la selección,
      supervisar: la supervisión, usar: el uso, utilizar: la utilización
    }

  - name: Continuous as future
    source_language: en
    target_languages: [es]
    is_regex: true
    pattern: '\bestar(án|á) (\L<words>)\b'
    replacement: '\T<2>\1'
    condition: '\bwill be \w+ing\b'
    table: *infinitives

  - name: “Is to” as future
    source_language: en
    target_languages: [es]
    is_regex: true
    pattern: '\bes (\p{Ll}+[ai]r)\b(?<!decir|venir|salir|lugar|lar|liar| par)'
    replacement: '\1á'
    condition: '(?<!\b(?:aim|goal|idea|purpose|solution|step|way)\b.*)\bis to\b'

  - name: X-basado as basado en X
    source_language: en
    target_languages: [es]
    is_regex: true
    pattern: '\b(\p{L}+?(s?)) (\p{Lu}[\w+#]*)-basado\b'
    replacement: '\1 basado\2 en \3'

  - name: Feminine article before -ción and -sión
    source_language: en
    target_languages: [es]
    is_regex: true
    match_case: false
    pattern: '\b(\L<words>)(?= \p{L}+[cs]ión\b)'
    replacement: '\T<1>'
    table: {
      el: la, un: una, del: de la, al: a la
    }

  - name: 24-hour time
    source_language: en
    target_languages: [es]
    is_regex: true
    pattern: '\b(?:las )?(?<![\d:.])(\L<words>) p\. ?m\.'
    replacement: 'las \T<1>:00 h.'
    table: {
      1: 13, 2: 14, 3: 15, 4: 16, 5: 17, 6: 18, 7: 19, 8: 20, 9: 21, 10: 22, 11: 23
    }

  - name: Centuries in Roman numerals
    source_language: en
    target_languages: [es]
    is_regex: true
    pattern: '\b(\L<words>)\.?[°º] [Ss]iglo\b'
    replacement: 'siglo \T<1>'
    table: {
      1: I, 2: II, 3: III, 4: IV, 5: V, 6: VI, 7: VII, 8: VIII, 9: IX, 10: X, 11: XI, 12: XII,
      13: XIII, 14: XIV, 15: XV, 16: XVI, 17: XVII, 18: XVIII, 19: XIX, 20: XX, 21: XXI
    }

  - name: Years after “año escolar”
    source_language: en
    target_languages: [es]
    is_regex: true
    pattern: '\b(\d{4}[-–]\d{2,4}) (año (?:escolar|académico|fiscal))\b'
    replacement: '\2 \1'

  - name: One of ser and estar
    source_language: en
    target_languages: [es]
    match_case: false
    pattern: 'es está'
    replacement: 'está'

  - name: One of para and por
    source_language: en
    target_languages: [es]
    is_regex: true
    pattern: '\b([Pp]ara) por\b(?! (?:lo|fin|ejemplo)\b)'
    replacement: '\1'
