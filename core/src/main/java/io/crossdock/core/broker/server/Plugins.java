package io.crossdock.core.broker.server;

import io.crossdock.api.Adapter;
import io.crossdock.api.Refusal;
import io.crossdock.api.Setting;
import io.crossdock.api.Text;
import io.crossdock.core.broker.config.BrokerSettings;
import io.crossdock.core.broker.config.StartupFailure;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.ServiceConfigurationError;
import java.util.ServiceLoader;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * The {@code plugins} folder. Each jar in it brings adapters, and each folder in it is a library, such as a JMS provider.
 * It is found without the settings, since a plug-in declares some of those.
 */
final class Plugins {
    static final Plugins INSTALLED =
            new Plugins(Path.of(Objects.requireNonNullElse(System.getenv("CROSSDOCK_PLUGINS"), "plugins")));

    private final Path folder;

    /** Loaders last as long as the process, since their classes may have started threads. */
    private final Map<Path, ClassLoader> loaders = new ConcurrentHashMap<>();

    Plugins(Path folder) {
        this.folder = folder;
    }

    /** The built-in adapters and new instances of the plug-ins' ones. A {@link StartupFailure} names a jar at fault. */
    List<Adapter> addTo(List<Adapter> builtIn) {
        List<Adapter> all = new ArrayList<>(builtIn);
        for (Path jar : jars(folder)) {
            try {
                for (Adapter adapter : adaptersOf(jar)) {
                    refuseClashes(adapter, all);
                    all.add(adapter);
                }
            } catch (IOException | ServiceConfigurationError | LinkageError | RuntimeException e) {
                throw failure(jar.toString(), "load", e);
            }
        }
        return all;
    }

    /** Runs an adapter's start, and names the plug-in's jar if that fails. */
    static void start(Adapter adapter, Runnable start) {
        try {
            start.run();
        } catch (RuntimeException | LinkageError e) {
            if (adapter.getClass().getClassLoader() instanceof URLClassLoader loader
                    && loader.getParent() instanceof ApiOnly) {
                throw failure(loader.getName(), "start", e);
            }
            throw e;
        }
    }

    private static StartupFailure failure(String jar, String step, Throwable why) {
        String cause = why.getCause() == null ? "" : " (" + why.getCause() + ")";
        String text =
                why instanceof Refusal || why instanceof ServiceConfigurationError ? why.getMessage() : why.toString();
        return new StartupFailure(Text.printable("Cannot " + step + " the plug-in " + jar + ": " + text + cause), why);
    }

    private List<Adapter> adaptersOf(Path jar) throws IOException {
        // A class loader passes over a damaged jar in silence.
        new java.util.jar.JarFile(jar.toFile()).close();
        ClassLoader loader = loaders.computeIfAbsent(
                jar, path -> new URLClassLoader(path.toString(), urls(List.of(path)), new ApiOnly()));
        List<Adapter> found = ServiceLoader.load(Adapter.class, loader).stream()
                .map(ServiceLoader.Provider::get)
                .toList();
        if (found.isEmpty()) {
            throw Refusal.invalid("it names no class in META-INF/services/" + Adapter.class.getName());
        }
        return found;
    }

    private static void refuseClashes(Adapter adapter, List<Adapter> others) {
        Set<String> taken = Stream.concat(
                        BrokerSettings.all().stream(), others.stream().flatMap(other -> other.settings().stream()))
                .map(Setting::key)
                .collect(Collectors.toSet());
        if (others.stream().anyMatch(other -> other.name().equals(adapter.name()))) {
            throw Refusal.invalid("another adapter is named " + Text.quote(adapter.name()));
        }
        for (Setting<?> setting : adapter.settings()) {
            if (!setting.key().startsWith(adapter.name() + ".") || taken.contains(setting.key())) {
                throw Refusal.invalid("its setting " + Text.quote(setting.key()) + " must be new, and start with "
                        + Text.quote(adapter.name() + "."));
            }
        }
    }

    /** The loader sees only the JDK, so its versions of libraries cannot clash with the broker's. */
    ClassLoader library(String name) {
        List<Path> jars = name.matches("\\w[\\w.-]*") ? jars(folder.resolve(name)) : List.of();
        if (jars.isEmpty()) {
            throw Refusal.notFound("there is no jar in the folder " + Text.quote(name) + " below " + folder);
        }
        return loaders.computeIfAbsent(
                folder.resolve(name),
                path -> new URLClassLoader(name, urls(jars), ClassLoader.getPlatformClassLoader()));
    }

    private static List<Path> jars(Path in) {
        if (!Files.isDirectory(in)) {
            return List.of();
        }
        try (Stream<Path> files = Files.list(in)) {
            return files.filter(file -> file.toString().endsWith(".jar"))
                    .sorted()
                    .toList();
        } catch (IOException e) {
            throw new StartupFailure(Text.printable("Cannot read the folder " + in + ": " + e), e);
        }
    }

    private static URL[] urls(List<Path> jars) {
        try {
            URL[] urls = new URL[jars.size()];
            for (int i = 0; i < urls.length; i++) {
                urls[i] = jars.get(i).toUri().toURL();
            }
            return urls;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Shows a plug-in the JDK, the API and the libraries in its signatures. For anything else it brings its own. */
    private static final class ApiOnly extends ClassLoader {
        private static final List<String> SHARED =
                List.of("io.crossdock.api.", "io.vertx.core.", "io.netty.", "org.slf4j.", "org.jspecify.");

        ApiOnly() {
            super(ClassLoader.getPlatformClassLoader());
        }

        @Override
        protected Class<?> findClass(String name) throws ClassNotFoundException {
            if (SHARED.stream().noneMatch(name::startsWith)) {
                throw new ClassNotFoundException(name);
            }
            return Adapter.class.getClassLoader().loadClass(name);
        }
    }
}
