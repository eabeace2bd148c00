package io.crossdock.core.broker.security.trust;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.crossdock.api.Refusal;
import io.crossdock.api.Setting;
import io.crossdock.api.Settings;
import io.crossdock.api.Text;
import io.vertx.core.Handler;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Function;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** What is made from some files, and made again when their content changes. If that fails, the last good one stays. */
public final class WatchedFiles<T> implements Watched<T> {
    private static final Logger LOG = LoggerFactory.getLogger(WatchedFiles.class);

    private final Map<Setting<String>, String> paths = new LinkedHashMap<>();
    private final Function<Map<Setting<String>, String>, T> make;
    private final List<Handler<T>> watchers = new CopyOnWriteArrayList<>();
    private Map<Setting<String>, String> contents;
    private String lastProblem = "";
    private volatile T current;

    /** Blocks, and throws a refusal. The function gets the text of each file whose setting is not empty. */
    public WatchedFiles(
            Settings settings, List<Setting<String>> files, Function<Map<Setting<String>, String>, T> make) {
        files.stream()
                .filter(file -> !settings.get(file).isEmpty())
                .forEach(file -> paths.put(file, settings.get(file)));
        this.make = make;
        contents = read(paths);
        current = make.apply(contents);
    }

    private static Map<Setting<String>, String> read(Map<Setting<String>, String> paths) {
        Map<Setting<String>, String> texts = new HashMap<>();
        paths.forEach((setting, path) -> {
            try {
                texts.put(setting, new String(Files.readAllBytes(Path.of(path)), UTF_8).replaceFirst("^\\uFEFF", ""));
            } catch (IOException | java.nio.file.InvalidPathException e) {
                throw Refusal.invalid(setting.key() + ": cannot read " + Text.quote(path)
                        + (e instanceof NoSuchFileException
                                ? ": there is no such file"
                                : e instanceof java.nio.file.AccessDeniedException
                                        ? ": permission is denied"
                                        : ": " + e.getMessage()));
            }
        });
        return texts;
    }

    @Override
    public T current() {
        return current;
    }

    @Override
    public List<Handler<T>> watchers() {
        return watchers;
    }

    /** Blocks. */
    public synchronized void reload() {
        try {
            Map<Setting<String>, String> latest = read(paths);
            if (!latest.equals(contents)) {
                T made = make.apply(latest);
                current = made;
                contents = latest;
                watchers.forEach(watcher -> watcher.handle(made));
                LOG.info("Reloaded {}", String.join(", ", paths.values()));
            }
            lastProblem = "";
        } catch (Refusal refusal) {
            if (!refusal.detail().equals(lastProblem)) {
                LOG.warn("Keeping the files as they were last read: {}", refusal.detail());
            }
            lastProblem = refusal.detail();
        }
    }
}
