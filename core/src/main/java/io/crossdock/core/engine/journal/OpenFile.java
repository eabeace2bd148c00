package io.crossdock.core.engine.journal;

import io.crossdock.core.engine.disk.Disk;
import io.crossdock.core.engine.disk.DiskFile;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** A file that was opened for copying. Its first {@code sizeBytes} stay as they are, even if it is deleted. */
public record OpenFile(String path, DiskFile file, long sizeBytes) {
    /** Opens all or none. Takes the sizes by path. */
    public static List<OpenFile> all(Disk disk, Map<String, Long> sizes) throws IOException {
        List<OpenFile> files = new ArrayList<>();
        try {
            for (Map.Entry<String, Long> file : sizes.entrySet()) {
                files.add(new OpenFile(file.getKey(), disk.open(file.getKey()), file.getValue()));
            }
            return files;
        } catch (IOException e) {
            closeAll(files);
            throw e;
        }
    }

    static void closeAll(List<OpenFile> files) throws IOException {
        for (OpenFile open : files) {
            open.file().close();
        }
    }
}
