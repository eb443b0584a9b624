; A per-user installer. packaging/for_windows.py defines the names in capitals.
; Chats and settings are in %LOCALAPPDATA%\deskhand, which nothing here touches.

; NSIS for Windows comes with 32-bit stubs alone, and Wine here runs 64-bit programs alone.
!if /FileExists "${NSISDIR}/Stubs/zlib-amd64-unicode"
  Target amd64-unicode
!else
  Unicode true
!endif
SetCompressor ${COMPRESSOR}
ManifestDPIAware true
RequestExecutionLevel user

!define UNINSTALL_KEY "Software\Microsoft\Windows\CurrentVersion\Uninstall\Deskhand"
!define CLASSES "Software\Classes"
!define PROGRAM_ID "Deskhand.File"
!define WINDOW "$INSTDIR\deskhandw.exe"

Name "Deskhand"
OutFile "${INSTALLER}"
InstallDir "$LOCALAPPDATA\Programs\Deskhand"
BrandingText "Deskhand ${VERSION}"
VIProductVersion "${VERSION}.0"
VIAddVersionKey ProductName "Deskhand"
VIAddVersionKey FileDescription "Deskhand Setup"
VIAddVersionKey FileVersion "${VERSION}"
VIAddVersionKey LegalCopyright ""

!include LogicLib.nsh
!include MUI2.nsh
!include WinVer.nsh
!include x64.nsh
!define MUI_ICON "${ICON}"
!define MUI_UNICON "${ICON}"
!define MUI_FINISHPAGE_RUN "${WINDOW}"
!define MUI_UNCONFIRMPAGE_TEXT_TOP "Deskhand will be removed. Your chats, settings and keys stay."
!insertmacro MUI_PAGE_WELCOME
!insertmacro MUI_PAGE_INSTFILES
!insertmacro MUI_PAGE_FINISH
!insertmacro MUI_UNPAGE_CONFIRM
!insertmacro MUI_UNPAGE_INSTFILES
!insertmacro MUI_LANGUAGE English

!macro OfferFor SUFFIX
  WriteRegStr HKCU "${CLASSES}\${SUFFIX}\OpenWithProgids" "${PROGRAM_ID}" ""
!macroend

!macro WithdrawFor SUFFIX
  DeleteRegValue HKCU "${CLASSES}\${SUFFIX}\OpenWithProgids" "${PROGRAM_ID}"
!macroend

; A running program can't be opened for writing. Going on would leave half of each version.
!macro RequireClosed PROGRAM
  ${DoWhile} ${FileExists} "$INSTDIR\${PROGRAM}"
    ClearErrors
    FileOpen $0 "$INSTDIR\${PROGRAM}" a
    ${IfNot} ${Errors}
      FileClose $0
      ${Break}
    ${EndIf}
    ${If} ${Cmd} `MessageBox MB_RETRYCANCEL|MB_ICONEXCLAMATION "Deskhand is running. Quit it, also in the tray, and try again." /SD IDCANCEL IDCANCEL`
      SetErrorLevel 2
      Quit
    ${EndIf}
  ${Loop}
!macroend

; By name, since /D may have chosen a folder that holds other files too.
!macro RemoveFiles
  !insertmacro RequireClosed deskhandw.exe
  !insertmacro RequireClosed deskhand.exe
  ${If} ${FileExists} "${WINDOW}"
    RMDir /r "$INSTDIR\_internal"
    RMDir /r "$INSTDIR\licences"
  ${EndIf}
  Delete "$INSTDIR\deskhand.exe"
  Delete "${WINDOW}"
!macroend

!macro TellWindows
  SendMessage ${HWND_BROADCAST} ${WM_SETTINGCHANGE} 0 "STR:Environment" /TIMEOUT=2000
  System::Call "shell32::SHChangeNotify(i 0x08000000, i 0, p 0, p 0)" ; SHCNE_ASSOCCHANGED
!macroend

InstallDirRegKey HKCU "${UNINSTALL_KEY}" InstallLocation

Function .onInit
  ${IfNot} ${AtLeastWin10}
  ${OrIfNot} ${RunningX64}
    MessageBox MB_ICONSTOP "Deskhand needs 64-bit Windows 10 or newer." /SD IDOK
    Abort
  ${EndIf}
FunctionEnd

Section
  !insertmacro RemoveFiles
  SetOutPath "$INSTDIR"
  File /r "${APP}\*"
  WriteUninstaller "$INSTDIR\uninstall.exe"

  SetOutPath "$PROFILE" ; where the shortcut starts
  CreateShortcut "$SMPROGRAMS\Deskhand.lnk" "${WINDOW}"
  nsExec::ExecToLog '"$INSTDIR\deskhand.exe" --add-to-path'
  Pop $0

  WriteRegStr HKCU "${CLASSES}\${PROGRAM_ID}\DefaultIcon" "" "${WINDOW},0"
  WriteRegStr HKCU "${CLASSES}\${PROGRAM_ID}\shell\open\command" "" '"${WINDOW}" "%1"'
  !define EACH OfferFor
  !include "${FILE_TYPES}"

  WriteRegStr HKCU "${UNINSTALL_KEY}" DisplayName "Deskhand"
  WriteRegStr HKCU "${UNINSTALL_KEY}" DisplayVersion "${VERSION}"
  WriteRegStr HKCU "${UNINSTALL_KEY}" DisplayIcon "${WINDOW}"
  WriteRegStr HKCU "${UNINSTALL_KEY}" InstallLocation "$INSTDIR"
  WriteRegStr HKCU "${UNINSTALL_KEY}" UninstallString '"$INSTDIR\uninstall.exe"'
  WriteRegStr HKCU "${UNINSTALL_KEY}" QuietUninstallString '"$INSTDIR\uninstall.exe" /S'
  WriteRegDWORD HKCU "${UNINSTALL_KEY}" EstimatedSize ${KILOBYTES}
  WriteRegDWORD HKCU "${UNINSTALL_KEY}" NoModify 1
  WriteRegDWORD HKCU "${UNINSTALL_KEY}" NoRepair 1
  !insertmacro TellWindows
SectionEnd

Section Uninstall
  !insertmacro RequireClosed deskhandw.exe
  !insertmacro RequireClosed deskhand.exe
  nsExec::ExecToLog '"$INSTDIR\deskhand.exe" --remove-from-path'
  Pop $0
  !insertmacro RemoveFiles
  Delete "$INSTDIR\uninstall.exe"
  RMDir "$INSTDIR"
  Delete "$SMPROGRAMS\Deskhand.lnk"

  !define /redef EACH WithdrawFor
  !include "${FILE_TYPES}"
  DeleteRegKey HKCU "${CLASSES}\${PROGRAM_ID}"
  DeleteRegKey HKCU "${UNINSTALL_KEY}"
  !insertmacro TellWindows
SectionEnd
