package io.crossdock.rest;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.vertx.core.json.JsonObject;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.util.ArrayList;
import java.util.List;

/** Reads server-sent events as a browser does. */
final class Events implements AutoCloseable {
    record Event(String name, JsonObject data) {}

    private final InputStream in;
    private final BufferedReader reader;
    private String lastId = "";

    Events(InputStream in) {
        this.in = in;
        this.reader = new BufferedReader(new InputStreamReader(in, UTF_8));
    }

    String line() throws IOException {
        String line = requireNonNull(reader.readLine(), "the stream ended");
        if (line.startsWith("id: ")) {
            lastId = line.substring(4);
        }
        return line;
    }

    Event next() throws IOException {
        String name = "message";
        while (true) {
            String line = line();
            if (line.startsWith("event: ")) {
                name = line.substring(7);
            } else if (line.startsWith("data: ")) {
                return new Event(name, new JsonObject(line.substring(6)));
            }
        }
    }

    List<String> bodies(int count) throws IOException {
        List<String> bodies = new ArrayList<>();
        while (bodies.size() < count) {
            bodies.add(next().data().getString("body"));
        }
        return bodies;
    }

    String lastId() {
        return lastId;
    }

    @Override
    public void close() throws IOException {
        in.close();
    }
}
