package io.crossdock.core.engine.disk;

import java.io.ByteArrayInputStream;
import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.util.List;

/** Objects by key, below one prefix of a bucket or in one folder. Any thread may call it, and every method blocks. */
public interface ObjectStore extends Closeable {
    /** The bytes of an object. They may be read more than once. */
    @FunctionalInterface
    interface Content {
        InputStream open() throws IOException;
    }

    /** The object is durable on return. Nobody ever sees a part of it. */
    void put(String key, long sizeBytes, Content content) throws IOException;

    default void put(String key, byte[] bytes) throws IOException {
        put(key, bytes.length, () -> new ByteArrayInputStream(bytes));
    }

    /** Returns fewer bytes only at the object's end. Throws {@link NoSuchFileException} for a missing object. */
    byte[] get(String key, long offset, int length) throws IOException;

    /** The keys of the objects directly in a folder, whose name ends with a slash. They are in order. */
    List<String> list(String folder) throws IOException;

    /** Does nothing for a missing object. */
    void delete(String key) throws IOException;

    /** How an operator finds the object. */
    String urlOf(String key);

    @Override
    void close();
}
