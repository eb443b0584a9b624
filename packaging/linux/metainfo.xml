<?xml version="1.0" encoding="UTF-8"?>
<component type="desktop-application">
  <id>$identifier</id>
  <name>Deskhand</name>
  <summary>Answers about your files that you can check</summary>
  <metadata_license>CC0-1.0</metadata_license>
  <description>
    <p>
      Drop in a document, a spreadsheet, a scan or a recording, and ask. Deskhand cites the place
      that each statement comes from, and checks the quote against the file.
    </p>
    <p>It works with hosted models, or with one that runs on this computer.</p>
  </description>
  <launchable type="desktop-id">deskhand.desktop</launchable>
  <provides>
    <binary>deskhand</binary>
    $types
  </provides>
  <content_rating type="oars-1.1"/>
  <releases>
    <release version="$version" date="$date"/>
  </releases>
</component>
