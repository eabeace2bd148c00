package io.crossdock.core.engine.disk;

import io.netty.buffer.ByteBuf;
import java.io.IOException;
import java.nio.file.NoSuchFileException;
import java.util.Map;

/** Files by path from the data folder. A new, renamed or deleted name lasts only once its folder is synced. */
public interface Disk {
    /** Throws {@link NoSuchFileException} for a missing file. */
    DiskFile open(String path) throws IOException;

    DiskFile openOrCreate(String path) throws IOException;

    void createFolder(String folder) throws IOException;

    /** File names with their sizes. */
    Map<String, Long> list(String folder) throws IOException;

    void rename(String from, String to) throws IOException;

    /** Does nothing for a missing file. */
    void delete(String path) throws IOException;

    void syncFolder(String folder) throws IOException;

    long freeBytes() throws IOException;

    long totalBytes() throws IOException;

    /** Replaces a file so that a crash leaves the old content or the new. */
    default void replace(String folder, String name, ByteBuf content) throws IOException {
        String draft = folder + "/" + name + ".draft";
        delete(draft);
        try (DiskFile file = openOrCreate(draft)) {
            file.write(0, content.nioBuffer());
            file.sync();
        } catch (IOException e) {
            delete(draft);
            throw e;
        }
        rename(draft, folder + "/" + name);
        syncFolder(folder);
    }
}
