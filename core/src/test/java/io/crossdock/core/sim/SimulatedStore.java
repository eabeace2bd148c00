package io.crossdock.core.sim;

import io.crossdock.api.Content;
import io.crossdock.core.engine.disk.ObjectStore;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.NoSuchFileException;
import java.util.Arrays;
import java.util.List;
import java.util.NavigableMap;
import java.util.TreeMap;

/** An object store in memory, which outlives a node. While it fails, a write may arrive all the same. */
public final class SimulatedStore implements ObjectStore {
    public final NavigableMap<String, byte[]> objects = new TreeMap<>();
    public boolean down;
    public boolean losesAnswers;

    private void call(boolean fails) throws IOException {
        if (fails) {
            throw new IOException("the store is down");
        }
    }

    public List<String> segments() {
        return objects.keySet().stream().filter(key -> key.contains("/logs/")).toList();
    }

    @Override
    public void put(String key, long sizeBytes, Content content) throws IOException {
        call(down);
        try (InputStream in = content.open()) {
            objects.put(key, in.readAllBytes());
        }
        call(losesAnswers);
    }

    @Override
    public byte[] get(String key, long offset, int length) throws IOException {
        call(down);
        byte[] object = objects.get(key);
        if (object == null) {
            throw new NoSuchFileException(key);
        }
        return Arrays.copyOfRange(
                object, (int) Math.min(offset, object.length), (int) Math.min(offset + length, object.length));
    }

    @Override
    public List<String> list(String folder) throws IOException {
        call(down);
        return objects.keySet().stream().filter(key -> key.startsWith(folder)).toList();
    }

    @Override
    public void delete(String key) throws IOException {
        call(down);
        objects.remove(key);
    }

    @Override
    public String urlOf(String key) {
        return "store://" + key;
    }

    @Override
    public void close() {}
}
