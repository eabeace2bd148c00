package io.crossdock.core.broker.storage;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileAttribute;
import java.nio.file.attribute.PosixFilePermissions;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Keeps files from other local users. On a file system without POSIX permissions it does nothing. */
public final class OwnerOnly {
    private static final Logger LOG = LoggerFactory.getLogger(OwnerOnly.class);
    private static final int OWNER_BITS = 0700;
    private static final int OTHERS_BITS = 0077;
    private static final int STICKY_BIT = 01000;

    private OwnerOnly() {}

    /** For creating a file. */
    public static FileAttribute<?>[] file(Path path) {
        return attributes(path, "rw-------");
    }

    /** For creating a folder. */
    public static FileAttribute<?>[] folder(Path path) {
        return attributes(path, "rwx------");
    }

    private static FileAttribute<?>[] attributes(Path path, String permissions) {
        return isUnix(path)
                ? new FileAttribute<?>[] {
                    PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString(permissions))
                }
                : new FileAttribute<?>[0];
    }

    /**
     * Restricts a path that exists. A sticky folder, such as {@code /tmp}, is meant for everyone and stays as it is.
     */
    public static void close(Path path) throws IOException {
        int mode = isUnix(path) ? (Integer) Files.getAttribute(path, "unix:mode") : 0;
        if ((mode & OTHERS_BITS) != 0 && (mode & STICKY_BIT) == 0) {
            try {
                Files.setAttribute(path, "unix:mode", mode & OWNER_BITS);
            } catch (IOException notItsOwner) {
                LOG.warn("Cannot close {} to other local users: {}", path, notItsOwner.getMessage());
            }
        }
    }

    private static boolean isUnix(Path path) {
        return path.getFileSystem().supportedFileAttributeViews().contains("unix");
    }
}
