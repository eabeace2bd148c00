package io.crossdock.cli.client;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.crossdock.cli.shell.Lines;
import io.crossdock.cli.shell.Shell;
import io.crossdock.rest.codec.Json;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.util.Arrays;
import java.util.Map;

/** Reads the broker's server-sent events. */
public final class EventReader {
    private static final String DATA = "data: ";
    private static final String EVENT = "event: ";

    /** Takes one event, whose name is empty for an ordinary one, and returns whether to go on. */
    @FunctionalInterface
    public interface Handler {
        boolean handle(String event, Map<String, ?> data);
    }

    private EventReader() {}

    /** Returns once the handler returns false. Output is flushed whenever no more input is waiting. */
    public static void follow(Shell shell, RestClient client, String path, String greeting, Handler handler) {
        try (InputStream in = client.events(path)) {
            if (shell.terminal()) {
                shell.note(greeting + "; Ctrl-C stops");
            }
            Lines lines = new Lines(in);
            String event = "";
            boolean more = true;
            while (more) {
                byte[] bytes = lines.next();
                if (bytes == null) {
                    throw new EOFException("the broker closed it");
                }
                String line = new String(bytes, UTF_8);
                if (line.startsWith(EVENT)) {
                    event = line.substring(EVENT.length());
                } else if (line.startsWith(DATA)) {
                    Map<String, ?> data =
                            Json.object(Json.parse(Arrays.copyOfRange(bytes, DATA.length(), bytes.length)), "an event");
                    if (event.equals("ended")) {
                        throw RestClient.refused(data);
                    }
                    more = handler.handle(event, data);
                    event = "";
                }
                if (!more || !lines.isReady()) {
                    shell.flushOrFail();
                }
            }
        } catch (IOException e) {
            throw client.lost(e);
        } finally {
            shell.flush();
        }
    }
}
