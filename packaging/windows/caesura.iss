; Inno Setup 6.3 or later. bundle.py compiles a copy that lies beside the built folder.
[Setup]
AppId=caesura-cat
AppName=Caesura
AppVersion={#Version}
; Not the data folder, which is {localappdata}\caesura: this is {localappdata}\Programs\Caesura.
DefaultDirName={autopf}\Caesura
PrivilegesRequired=lowest
ArchitecturesAllowed=x64compatible
ArchitecturesInstallIn64BitMode=x64compatible
ChangesAssociations=yes
DisableDirPage=yes
DisableProgramGroupPage=yes
UninstallDisplayIcon={app}\caesura-window.exe
SolidCompression=yes

[InstallDelete]
; An earlier release's libraries must not mix with these.
Type: filesandordirs; Name: "{app}\_internal"

[Files]
Source: "caesura\*"; DestDir: "{app}"; Flags: recursesubdirs ignoreversion

[Icons]
Name: "{autoprograms}\Caesura"; Filename: "{app}\caesura-window.exe"

[Run]
Filename: "{app}\caesura-window.exe"; Description: "Start Caesura"; Flags: postinstall nowait skipifsilent

#include "types.iss"
