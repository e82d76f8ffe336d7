<?xml version="1.0" encoding="utf-8"?>
<LogFile>
<VersionString>Caesura-1</VersionString>
<Subject>P01</Subject>
<startTime>2027-01-08T11:58:30.272+00:00</startTime>
<endTime>2027-01-08T11:58:43.102+00:00</endTime>
<Project>
<FileName>P01_P1.project</FileName>
<Description>Qualitivity segmentation: one segment on each line</Description>
<Languages source="en" target="de" task="post-editing" />
<Plugins>
<Key_Logger />
</Plugins>
<Interface>
<Standard>
<Settings>
<SourceTextUTF8>Press ￼Save￼ now￼.&#xA;The sum is three.&#xA;The file was deleted by the server.&#xA;Wait ￼5￼ minutes.</SourceTextUTF8>
<TargetTextUTF8>Drücke ￼Sichern￼ jetzt￼.&#xA;Die Summe ist vier.&#xA;&#xA;Warten Sie 6 Minuten.</TargetTextUTF8>
</Settings>
</Standard>
</Interface>
</Project>
<Events>
<System Time="0" Value="START" />
<Segment Time="0" Unit="1" Detail="{&quot;source&quot;:[&quot;Press &quot;,{&quot;tag&quot;:&quot;open&quot;,&quot;id&quot;:1},&quot;Save&quot;,{&quot;tag&quot;:&quot;close&quot;,&quot;id&quot;:1},&quot; now&quot;,{&quot;tag&quot;:&quot;standalone&quot;,&quot;id&quot;:2},&quot;.&quot;],&quot;initial&quot;:[&quot;Dr\u00fccke &quot;,{&quot;tag&quot;:&quot;open&quot;,&quot;id&quot;:1},&quot;Sichern&quot;,{&quot;tag&quot;:&quot;close&quot;,&quot;id&quot;:1},&quot; jetzt&quot;,{&quot;tag&quot;:&quot;standalone&quot;,&quot;id&quot;:2},&quot;.&quot;],&quot;final&quot;:[&quot;Dr\u00fccke &quot;,{&quot;tag&quot;:&quot;open&quot;,&quot;id&quot;:1},&quot;Speichern&quot;,{&quot;tag&quot;:&quot;close&quot;,&quot;id&quot;:1},&quot; jetzt&quot;,{&quot;tag&quot;:&quot;standalone&quot;,&quot;id&quot;:2},&quot;.&quot;],&quot;languages&quot;:[&quot;en&quot;,&quot;de&quot;],&quot;words&quot;:3,&quot;status&quot;:&quot;translated&quot;,&quot;masked&quot;:false,&quot;origin&quot;:&quot;mt&quot;,&quot;match&quot;:null,&quot;system&quot;:&quot;Acme engine&quot;}" />
<Segment Time="0" Unit="2" Detail="{&quot;source&quot;:&quot;The sum is three.&quot;,&quot;initial&quot;:&quot;Die Summe ist vier.&quot;,&quot;final&quot;:&quot;Die Summe ist vier.Ja &quot;,&quot;languages&quot;:[&quot;en&quot;,&quot;de&quot;],&quot;words&quot;:4,&quot;status&quot;:&quot;translated&quot;,&quot;masked&quot;:false,&quot;origin&quot;:&quot;tm&quot;,&quot;match&quot;:85,&quot;system&quot;:&quot;Acme engine&quot;}" />
<Segment Time="0" Unit="3" Detail="{&quot;source&quot;:&quot;The file was deleted by the server.&quot;,&quot;initial&quot;:&quot;&quot;,&quot;final&quot;:&quot;xxxxxxxxxxxxxxxxxxxxxxx\u00f6&quot;,&quot;languages&quot;:[&quot;en&quot;,&quot;de&quot;],&quot;words&quot;:7,&quot;status&quot;:&quot;translated&quot;,&quot;masked&quot;:false,&quot;origin&quot;:&quot;none&quot;,&quot;match&quot;:null,&quot;system&quot;:&quot;&quot;}" />
<Segment Time="0" Unit="4" Detail="{&quot;source&quot;:[&quot;Wait &quot;,{&quot;tag&quot;:&quot;open&quot;,&quot;id&quot;:1},&quot;5&quot;,{&quot;tag&quot;:&quot;close&quot;,&quot;id&quot;:1},&quot; minutes.&quot;],&quot;initial&quot;:&quot;Warten Sie 6 Minuten.&quot;,&quot;final&quot;:&quot;Warten Sie 6 Minuten.&quot;,&quot;languages&quot;:[&quot;en&quot;,&quot;de&quot;],&quot;words&quot;:3,&quot;status&quot;:&quot;draft&quot;,&quot;masked&quot;:false,&quot;origin&quot;:&quot;file&quot;,&quot;match&quot;:null,&quot;system&quot;:&quot;&quot;}" />
<Step Time="0" Kind="visit_start" Unit="1" />
<Step Time="30" Kind="shown" Unit="1" Detail="{&quot;suggestions&quot;:[{&quot;origin&quot;:&quot;mt&quot;,&quot;match&quot;:null,&quot;system&quot;:&quot;Acme engine&quot;,&quot;target&quot;:&quot;Dr\u00fccke {1&gt;Sichern&lt;1} jetzt{2}.&quot;}],&quot;best_match&quot;:null}" />
<Step Time="30" Kind="status" Unit="1" Detail="{&quot;status&quot;:&quot;draft&quot;,&quot;locked&quot;:false}" />
<Key Time="1530" Cursor="0" Type="navi" Value="[Left]" Kind="key_down" Unit="1" Pressed="Left" segId="1" />
<Step Time="1530" Kind="caret" Unit="1" Offset="15" Anchor="15" />
<Key Time="1630" Cursor="14" Text="n" Block="1" Type="delete" Value="[Back]" Kind="change" Unit="1" Offset="14" Removes="1" Cause="delete" Pressed="Backspace" segId="1" />
<Key Time="1730" Cursor="13" Text="r" Block="1" Type="delete" Value="[Back]" Kind="change" Unit="1" Offset="13" Removes="1" Cause="delete" Pressed="Backspace" segId="1" />
<Key Time="1830" Cursor="12" Text="e" Block="1" Type="delete" Value="[Back]" Kind="change" Unit="1" Offset="12" Removes="1" Cause="delete" Pressed="Backspace" segId="1" />
<Key Time="1930" Cursor="11" Text="h" Block="1" Type="delete" Value="[Back]" Kind="change" Unit="1" Offset="11" Removes="1" Cause="delete" Pressed="Backspace" segId="1" />
<Key Time="2030" Cursor="10" Text="c" Block="1" Type="delete" Value="[Back]" Kind="change" Unit="1" Offset="10" Removes="1" Cause="delete" Pressed="Backspace" segId="1" />
<Key Time="2130" Cursor="9" Text="i" Block="1" Type="delete" Value="[Back]" Kind="change" Unit="1" Offset="9" Removes="1" Cause="delete" Pressed="Backspace" segId="1" />
<Key Time="2230" Cursor="8" Text="S" Block="1" Type="delete" Value="[Back]" Kind="change" Unit="1" Offset="8" Removes="1" Cause="delete" Pressed="Backspace" segId="1" />
<Key Time="2330" Cursor="8" Type="insert" Value="S" Kind="change" Unit="1" Offset="8" Cause="typing" Pressed="S" segId="1" />
<Key Time="2430" Cursor="9" Type="insert" Value="p" Kind="change" Unit="1" Offset="9" Cause="typing" Pressed="p" segId="1" />
<Key Time="2530" Cursor="10" Type="insert" Value="e" Kind="change" Unit="1" Offset="10" Cause="typing" Pressed="e" segId="1" />
<Key Time="2630" Cursor="11" Type="insert" Value="i" Kind="change" Unit="1" Offset="11" Cause="typing" Pressed="i" segId="1" />
<Key Time="2730" Cursor="12" Type="insert" Value="c" Kind="change" Unit="1" Offset="12" Cause="typing" Pressed="c" segId="1" />
<Key Time="2830" Cursor="13" Type="insert" Value="h" Kind="change" Unit="1" Offset="13" Cause="typing" Pressed="h" segId="1" />
<Key Time="2930" Cursor="14" Type="insert" Value="e" Kind="change" Unit="1" Offset="14" Cause="typing" Pressed="e" segId="1" />
<Key Time="3030" Cursor="15" Type="insert" Value="r" Kind="change" Unit="1" Offset="15" Cause="typing" Pressed="r" segId="1" />
<Key Time="3130" Cursor="16" Type="insert" Value="n" Kind="change" Unit="1" Offset="16" Cause="typing" Pressed="n" segId="1" />
<Step Time="3830" Kind="status" Unit="1" Detail="{&quot;status&quot;:&quot;translated&quot;,&quot;locked&quot;:false}" />
<Step Time="3830" Kind="visit_end" Unit="1" />
<Step Time="3830" Kind="visit_start" Unit="2" />
<Step Time="3830" Kind="shown" Unit="2" Detail="{&quot;suggestions&quot;:[{&quot;origin&quot;:&quot;tm&quot;,&quot;match&quot;:85,&quot;system&quot;:&quot;Acme engine&quot;,&quot;target&quot;:&quot;Die Summe ist vier.&quot;}],&quot;best_match&quot;:85}" />
<Step Time="3830" Kind="taken" Unit="2" Detail="{&quot;origin&quot;:&quot;tm&quot;,&quot;match&quot;:85,&quot;system&quot;:&quot;Acme engine&quot;,&quot;rank&quot;:1}" />
<Step Time="3830" Kind="status" Unit="2" Detail="{&quot;status&quot;:&quot;draft&quot;,&quot;locked&quot;:false}" />
<Key Time="6830" Cursor="46" Type="insert" Value="J" Kind="change" Unit="2" Offset="19" Cause="typing" Pressed="J" segId="2" />
<Key Time="6930" Cursor="47" Type="insert" Value="a" Kind="change" Unit="2" Offset="20" Cause="typing" Pressed="a" segId="2" />
<Key Time="7030" Cursor="48" Type="insert" Value=" " Kind="change" Unit="2" Offset="21" Cause="typing" Pressed=" " segId="2" />
<Step Time="7130" Kind="status" Unit="2" Detail="{&quot;status&quot;:&quot;translated&quot;,&quot;locked&quot;:false}" />
<Step Time="7130" Kind="visit_end" Unit="2" />
<Step Time="7130" Kind="visit_start" Unit="3" />
<Key Time="9630" Cursor="50" Type="insert" Value="ö" Strokes="2" Dur="100" Kind="change" Unit="3" Offset="0" Cause="input_method" segId="3" />
<Step Time="9630" Kind="preedit" Unit="3" Offset="0" Exact="&quot;o&quot;" />
<Step Time="9730" Kind="status" Unit="3" Detail="{&quot;status&quot;:&quot;draft&quot;,&quot;locked&quot;:false}" />
<Step Time="9830" Kind="focus_out" Unit="3" />
<Break Time="9830" Length="60000" />
<Step Time="9830" Kind="focus_in" Unit="3" />
<Step Time="9830" Kind="visit_end" Unit="3" />
<Break Time="9830" Length="9000" />
<Step Time="9830" Kind="visit_start" Unit="3" />
<Key Time="9930" Cursor="50" Type="navi" Value="[Shift+Left]" Kind="key_down" Unit="3" Pressed="Left" Flags="1" segId="3" />
<Key Time="10030" Cursor="50" Type="navi" Value="[Ctrl+Left]" Kind="key_down" Unit="3" Pressed="Left" Flags="2" segId="3" />
<Key Time="10130" Cursor="50" Type="navi" Value="[Alt+Left]" Kind="key_down" Unit="3" Pressed="Left" Flags="4" segId="3" />
<Key Time="10230" Cursor="50" Type="navi" Value="[Meta+Left]" Kind="key_down" Unit="3" Pressed="Left" Flags="8" segId="3" />
<Key Time="10330" Cursor="50" Type="navi" Value="[Left]" Kind="key_down" Unit="3" Pressed="Left" Flags="16" segId="3" />
<Key Time="10430" Cursor="50" Type="navi" Value="[Left]" Kind="key_down" Unit="3" Pressed="Left" Flags="32" segId="3" />
<Key Time="10530" Cursor="50" Type="insert" Value="x" Kind="change" Unit="3" Offset="0" Cause="typing" segId="3" />
<Key Time="10630" Cursor="50" Paste="x" Type="edit" Value="[Ctrl+V]" Kind="change" Unit="3" Offset="0" Cause="delete" segId="3" />
<Key Time="10730" Cursor="50" Paste="x" Type="edit" Value="[Ctrl+V]" Kind="change" Unit="3" Offset="0" Cause="paste" segId="3" />
<Key Time="10830" Cursor="50" Paste="x" Type="edit" Value="[Ctrl+V]" Kind="change" Unit="3" Offset="0" Cause="undo" segId="3" />
<Key Time="10930" Cursor="50" Type="insert" Value="x" Kind="change" Unit="3" Offset="0" Cause="input_method" segId="3" />
<Key Time="11030" Cursor="50" Paste="x" Type="edit" Value="[Ctrl+V]" Kind="change" Unit="3" Offset="0" Cause="tm" segId="3" />
<Key Time="11130" Cursor="50" Paste="x" Type="edit" Value="[Ctrl+V]" Kind="change" Unit="3" Offset="0" Cause="mt" segId="3" />
<Key Time="11230" Cursor="50" Paste="x" Type="edit" Value="[Ctrl+V]" Kind="change" Unit="3" Offset="0" Cause="completion" segId="3" />
<Key Time="11330" Cursor="50" Paste="x" Type="edit" Value="[Ctrl+V]" Kind="change" Unit="3" Offset="0" Cause="propagation" segId="3" />
<Key Time="11430" Cursor="50" Paste="x" Type="edit" Value="[Ctrl+V]" Kind="change" Unit="3" Offset="0" Cause="replace" segId="3" />
<Key Time="11530" Cursor="50" Paste="x" Type="edit" Value="[Ctrl+V]" Kind="change" Unit="3" Offset="0" Cause="file" segId="3" />
<Key Time="11630" Cursor="50" Paste="x" Type="edit" Value="[Ctrl+V]" Kind="change" Unit="3" Offset="0" Cause="redo" segId="3" />
<Key Time="11730" Cursor="50" Paste="x" Type="edit" Value="[Ctrl+V]" Kind="change" Unit="3" Offset="0" Cause="cut" segId="3" />
<Key Time="11830" Cursor="50" Paste="x" Type="edit" Value="[Ctrl+V]" Kind="change" Unit="3" Offset="0" Cause="drop" segId="3" />
<Key Time="11930" Cursor="50" Paste="x" Type="edit" Value="[Ctrl+V]" Kind="change" Unit="3" Offset="0" Cause="tag" segId="3" />
<Key Time="12030" Cursor="50" Paste="x" Type="edit" Value="[Ctrl+V]" Kind="change" Unit="3" Offset="0" Cause="source" segId="3" />
<Key Time="12130" Cursor="50" Paste="x" Type="edit" Value="[Ctrl+V]" Kind="change" Unit="3" Offset="0" Cause="term" segId="3" />
<Key Time="12230" Cursor="50" Paste="x" Type="edit" Value="[Ctrl+V]" Kind="change" Unit="3" Offset="0" Cause="spelling" segId="3" />
<Key Time="12330" Cursor="50" Paste="x" Type="edit" Value="[Ctrl+V]" Kind="change" Unit="3" Offset="0" Cause="restore" segId="3" />
<Key Time="12430" Cursor="50" Paste="x" Type="edit" Value="[Ctrl+V]" Kind="change" Unit="3" Offset="0" Cause="resegment" segId="3" />
<Key Time="12530" Cursor="50" Paste="x" Type="edit" Value="[Ctrl+V]" Kind="change" Unit="3" Offset="0" Cause="pseudo" segId="3" />
<Key Time="12630" Cursor="50" Paste="x" Type="edit" Value="[Ctrl+V]" Kind="change" Unit="3" Offset="0" Cause="update" segId="3" />
<Key Time="12730" Cursor="50" Paste="x" Type="edit" Value="[Ctrl+V]" Kind="change" Unit="3" Offset="0" Cause="case" segId="3" />
<Step Time="12830" Kind="status" Unit="3" Detail="{&quot;status&quot;:&quot;translated&quot;,&quot;locked&quot;:false}" />
<Step Time="12830" Kind="visit_end" Unit="3" />
<System Time="12830" Value="STOP" />
</Events>
<FinalText>Drücke ￼Speichern￼ jetzt￼.&#xA;Die Summe ist vier.Ja &#xA;xxxxxxxxxxxxxxxxxxxxxxxö&#xA;Warten Sie 6 Minuten.</FinalText>
<FinalTextUTF8>Drücke ￼Speichern￼ jetzt￼.&#xA;Die Summe ist vier.Ja &#xA;xxxxxxxxxxxxxxxxxxxxxxxö&#xA;Warten Sie 6 Minuten.</FinalTextUTF8>
<TargetTextChar>
<CharPos Cursor="0" Value="D" />
<CharPos Cursor="1" Value="r" />
<CharPos Cursor="2" Value="ü" />
<CharPos Cursor="3" Value="c" />
<CharPos Cursor="4" Value="k" />
<CharPos Cursor="5" Value="e" />
<CharPos Cursor="6" Value=" " />
<CharPos Cursor="7" Value="￼" />
<CharPos Cursor="8" Value="S" />
<CharPos Cursor="9" Value="i" />
<CharPos Cursor="10" Value="c" />
<CharPos Cursor="11" Value="h" />
<CharPos Cursor="12" Value="e" />
<CharPos Cursor="13" Value="r" />
<CharPos Cursor="14" Value="n" />
<CharPos Cursor="15" Value="￼" />
<CharPos Cursor="16" Value=" " />
<CharPos Cursor="17" Value="j" />
<CharPos Cursor="18" Value="e" />
<CharPos Cursor="19" Value="t" />
<CharPos Cursor="20" Value="z" />
<CharPos Cursor="21" Value="t" />
<CharPos Cursor="22" Value="￼" />
<CharPos Cursor="23" Value="." />
<CharPos Cursor="24" Value="&#xA;" />
<CharPos Cursor="25" Value="D" />
<CharPos Cursor="26" Value="i" />
<CharPos Cursor="27" Value="e" />
<CharPos Cursor="28" Value=" " />
<CharPos Cursor="29" Value="S" />
<CharPos Cursor="30" Value="u" />
<CharPos Cursor="31" Value="m" />
<CharPos Cursor="32" Value="m" />
<CharPos Cursor="33" Value="e" />
<CharPos Cursor="34" Value=" " />
<CharPos Cursor="35" Value="i" />
<CharPos Cursor="36" Value="s" />
<CharPos Cursor="37" Value="t" />
<CharPos Cursor="38" Value=" " />
<CharPos Cursor="39" Value="v" />
<CharPos Cursor="40" Value="i" />
<CharPos Cursor="41" Value="e" />
<CharPos Cursor="42" Value="r" />
<CharPos Cursor="43" Value="." />
<CharPos Cursor="44" Value="&#xA;" />
<CharPos Cursor="45" Value="&#xA;" />
<CharPos Cursor="46" Value="W" />
<CharPos Cursor="47" Value="a" />
<CharPos Cursor="48" Value="r" />
<CharPos Cursor="49" Value="t" />
<CharPos Cursor="50" Value="e" />
<CharPos Cursor="51" Value="n" />
<CharPos Cursor="52" Value=" " />
<CharPos Cursor="53" Value="S" />
<CharPos Cursor="54" Value="i" />
<CharPos Cursor="55" Value="e" />
<CharPos Cursor="56" Value=" " />
<CharPos Cursor="57" Value="6" />
<CharPos Cursor="58" Value=" " />
<CharPos Cursor="59" Value="M" />
<CharPos Cursor="60" Value="i" />
<CharPos Cursor="61" Value="n" />
<CharPos Cursor="62" Value="u" />
<CharPos Cursor="63" Value="t" />
<CharPos Cursor="64" Value="e" />
<CharPos Cursor="65" Value="n" />
<CharPos Cursor="66" Value="." />
</TargetTextChar>
<SourceTextChar>
<CharPos Cursor="0" Value="P" />
<CharPos Cursor="1" Value="r" />
<CharPos Cursor="2" Value="e" />
<CharPos Cursor="3" Value="s" />
<CharPos Cursor="4" Value="s" />
<CharPos Cursor="5" Value=" " />
<CharPos Cursor="6" Value="￼" />
<CharPos Cursor="7" Value="S" />
<CharPos Cursor="8" Value="a" />
<CharPos Cursor="9" Value="v" />
<CharPos Cursor="10" Value="e" />
<CharPos Cursor="11" Value="￼" />
<CharPos Cursor="12" Value=" " />
<CharPos Cursor="13" Value="n" />
<CharPos Cursor="14" Value="o" />
<CharPos Cursor="15" Value="w" />
<CharPos Cursor="16" Value="￼" />
<CharPos Cursor="17" Value="." />
<CharPos Cursor="18" Value="&#xA;" />
<CharPos Cursor="19" Value="T" />
<CharPos Cursor="20" Value="h" />
<CharPos Cursor="21" Value="e" />
<CharPos Cursor="22" Value=" " />
<CharPos Cursor="23" Value="s" />
<CharPos Cursor="24" Value="u" />
<CharPos Cursor="25" Value="m" />
<CharPos Cursor="26" Value=" " />
<CharPos Cursor="27" Value="i" />
<CharPos Cursor="28" Value="s" />
<CharPos Cursor="29" Value=" " />
<CharPos Cursor="30" Value="t" />
<CharPos Cursor="31" Value="h" />
<CharPos Cursor="32" Value="r" />
<CharPos Cursor="33" Value="e" />
<CharPos Cursor="34" Value="e" />
<CharPos Cursor="35" Value="." />
<CharPos Cursor="36" Value="&#xA;" />
<CharPos Cursor="37" Value="T" />
<CharPos Cursor="38" Value="h" />
<CharPos Cursor="39" Value="e" />
<CharPos Cursor="40" Value=" " />
<CharPos Cursor="41" Value="f" />
<CharPos Cursor="42" Value="i" />
<CharPos Cursor="43" Value="l" />
<CharPos Cursor="44" Value="e" />
<CharPos Cursor="45" Value=" " />
<CharPos Cursor="46" Value="w" />
<CharPos Cursor="47" Value="a" />
<CharPos Cursor="48" Value="s" />
<CharPos Cursor="49" Value=" " />
<CharPos Cursor="50" Value="d" />
<CharPos Cursor="51" Value="e" />
<CharPos Cursor="52" Value="l" />
<CharPos Cursor="53" Value="e" />
<CharPos Cursor="54" Value="t" />
<CharPos Cursor="55" Value="e" />
<CharPos Cursor="56" Value="d" />
<CharPos Cursor="57" Value=" " />
<CharPos Cursor="58" Value="b" />
<CharPos Cursor="59" Value="y" />
<CharPos Cursor="60" Value=" " />
<CharPos Cursor="61" Value="t" />
<CharPos Cursor="62" Value="h" />
<CharPos Cursor="63" Value="e" />
<CharPos Cursor="64" Value=" " />
<CharPos Cursor="65" Value="s" />
<CharPos Cursor="66" Value="e" />
<CharPos Cursor="67" Value="r" />
<CharPos Cursor="68" Value="v" />
<CharPos Cursor="69" Value="e" />
<CharPos Cursor="70" Value="r" />
<CharPos Cursor="71" Value="." />
<CharPos Cursor="72" Value="&#xA;" />
<CharPos Cursor="73" Value="W" />
<CharPos Cursor="74" Value="a" />
<CharPos Cursor="75" Value="i" />
<CharPos Cursor="76" Value="t" />
<CharPos Cursor="77" Value=" " />
<CharPos Cursor="78" Value="￼" />
<CharPos Cursor="79" Value="5" />
<CharPos Cursor="80" Value="￼" />
<CharPos Cursor="81" Value=" " />
<CharPos Cursor="82" Value="m" />
<CharPos Cursor="83" Value="i" />
<CharPos Cursor="84" Value="n" />
<CharPos Cursor="85" Value="u" />
<CharPos Cursor="86" Value="t" />
<CharPos Cursor="87" Value="e" />
<CharPos Cursor="88" Value="s" />
<CharPos Cursor="89" Value="." />
</SourceTextChar>
<FinalTextChar>
<CharPos Cursor="0" Value="D" />
<CharPos Cursor="1" Value="r" />
<CharPos Cursor="2" Value="ü" />
<CharPos Cursor="3" Value="c" />
<CharPos Cursor="4" Value="k" />
<CharPos Cursor="5" Value="e" />
<CharPos Cursor="6" Value=" " />
<CharPos Cursor="7" Value="￼" />
<CharPos Cursor="8" Value="S" />
<CharPos Cursor="9" Value="p" />
<CharPos Cursor="10" Value="e" />
<CharPos Cursor="11" Value="i" />
<CharPos Cursor="12" Value="c" />
<CharPos Cursor="13" Value="h" />
<CharPos Cursor="14" Value="e" />
<CharPos Cursor="15" Value="r" />
<CharPos Cursor="16" Value="n" />
<CharPos Cursor="17" Value="￼" />
<CharPos Cursor="18" Value=" " />
<CharPos Cursor="19" Value="j" />
<CharPos Cursor="20" Value="e" />
<CharPos Cursor="21" Value="t" />
<CharPos Cursor="22" Value="z" />
<CharPos Cursor="23" Value="t" />
<CharPos Cursor="24" Value="￼" />
<CharPos Cursor="25" Value="." />
<CharPos Cursor="26" Value="&#xA;" />
<CharPos Cursor="27" Value="D" />
<CharPos Cursor="28" Value="i" />
<CharPos Cursor="29" Value="e" />
<CharPos Cursor="30" Value=" " />
<CharPos Cursor="31" Value="S" />
<CharPos Cursor="32" Value="u" />
<CharPos Cursor="33" Value="m" />
<CharPos Cursor="34" Value="m" />
<CharPos Cursor="35" Value="e" />
<CharPos Cursor="36" Value=" " />
<CharPos Cursor="37" Value="i" />
<CharPos Cursor="38" Value="s" />
<CharPos Cursor="39" Value="t" />
<CharPos Cursor="40" Value=" " />
<CharPos Cursor="41" Value="v" />
<CharPos Cursor="42" Value="i" />
<CharPos Cursor="43" Value="e" />
<CharPos Cursor="44" Value="r" />
<CharPos Cursor="45" Value="." />
<CharPos Cursor="46" Value="J" />
<CharPos Cursor="47" Value="a" />
<CharPos Cursor="48" Value=" " />
<CharPos Cursor="49" Value="&#xA;" />
<CharPos Cursor="50" Value="x" />
<CharPos Cursor="51" Value="x" />
<CharPos Cursor="52" Value="x" />
<CharPos Cursor="53" Value="x" />
<CharPos Cursor="54" Value="x" />
<CharPos Cursor="55" Value="x" />
<CharPos Cursor="56" Value="x" />
<CharPos Cursor="57" Value="x" />
<CharPos Cursor="58" Value="x" />
<CharPos Cursor="59" Value="x" />
<CharPos Cursor="60" Value="x" />
<CharPos Cursor="61" Value="x" />
<CharPos Cursor="62" Value="x" />
<CharPos Cursor="63" Value="x" />
<CharPos Cursor="64" Value="x" />
<CharPos Cursor="65" Value="x" />
<CharPos Cursor="66" Value="x" />
<CharPos Cursor="67" Value="x" />
<CharPos Cursor="68" Value="x" />
<CharPos Cursor="69" Value="x" />
<CharPos Cursor="70" Value="x" />
<CharPos Cursor="71" Value="x" />
<CharPos Cursor="72" Value="x" />
<CharPos Cursor="73" Value="ö" />
<CharPos Cursor="74" Value="&#xA;" />
<CharPos Cursor="75" Value="W" />
<CharPos Cursor="76" Value="a" />
<CharPos Cursor="77" Value="r" />
<CharPos Cursor="78" Value="t" />
<CharPos Cursor="79" Value="e" />
<CharPos Cursor="80" Value="n" />
<CharPos Cursor="81" Value=" " />
<CharPos Cursor="82" Value="S" />
<CharPos Cursor="83" Value="i" />
<CharPos Cursor="84" Value="e" />
<CharPos Cursor="85" Value=" " />
<CharPos Cursor="86" Value="6" />
<CharPos Cursor="87" Value=" " />
<CharPos Cursor="88" Value="M" />
<CharPos Cursor="89" Value="i" />
<CharPos Cursor="90" Value="n" />
<CharPos Cursor="91" Value="u" />
<CharPos Cursor="92" Value="t" />
<CharPos Cursor="93" Value="e" />
<CharPos Cursor="94" Value="n" />
<CharPos Cursor="95" Value="." />
</FinalTextChar>
</LogFile>
