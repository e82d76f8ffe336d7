"""Word, Excel, PowerPoint and OpenDocument files: zipped XML."""
