package io.crossdock.cli.config;

import static java.nio.charset.StandardCharsets.UTF_8;

import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.LoggerContext;
import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.classic.spi.ThrowableProxyUtil;
import ch.qos.logback.core.Appender;
import ch.qos.logback.core.ConsoleAppender;
import ch.qos.logback.core.LayoutBase;
import ch.qos.logback.core.encoder.LayoutWrappingEncoder;
import ch.qos.logback.core.rolling.RollingFileAppender;
import ch.qos.logback.core.rolling.SizeAndTimeBasedRollingPolicy;
import ch.qos.logback.core.util.FileSize;
import io.crossdock.api.Setting;
import io.crossdock.api.SettingGroup;
import io.crossdock.api.Settings;
import io.crossdock.api.Text;
import io.crossdock.api.Values;
import io.crossdock.cli.shell.Failure;
import io.crossdock.core.broker.config.TracingSettings;
import io.crossdock.core.broker.security.Audit;
import io.crossdock.core.broker.storage.OwnerOnly;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.BiFunction;
import java.util.stream.Collectors;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.slf4j.event.KeyValuePair;

/** Sends the broker's log to standard error. It is set up in code, which starts sooner than Logback's XML does. */
public final class Logging {
    public enum Threshold {
        DEBUG,
        INFO,
        WARN,
        ERROR
    }

    public enum Format {
        TEXT,
        JSON
    }

    static final SettingGroup SETTINGS = new SettingGroup();
    static final Setting<Threshold> LEVEL =
            SETTINGS.choice("logging.level", Threshold.INFO, "The least that is logged: debug, info, warn or error.");

    public static final Setting<Format> FORMAT =
            SETTINGS.choice("logging.format", Format.TEXT, "text, or json for one object on each line.");
    public static final Setting<String> AUDIT_FILE = SETTINGS.text(
            "logging.auditFile",
            "",
            "Where logins and changes are recorded, if not in the log. Each day's file is kept for 90 days.");

    private static final int AUDIT_DAYS = 90;
    private static final long AUDIT_FILE_BYTES = 64 << 20;
    private static final long AUDIT_TOTAL_BYTES = 2L << 30;

    private Logging() {}

    /** Logs synchronously, so that a command's log lines stay in order with its other output. */
    public static void configure(Settings settings) {
        configure(settings, (appender, context) -> appender);
    }

    /** Logs through a queue, since a broker's event loops must not wait for the log. End with {@link #flush}. */
    public static void configureQueued(Settings settings) {
        configure(settings, QueuedAppender::before);
    }

    /** Writes what is queued, unless the log is stalled. Nothing is logged after it. */
    public static void flush() {
        if (!hasOwnConfiguration()) {
            ((LoggerContext) LoggerFactory.getILoggerFactory()).reset();
        }
    }

    private static boolean hasOwnConfiguration() {
        return System.getProperty("logback.configurationFile") != null;
    }

    private static void configure(
            Settings settings, BiFunction<Appender<ILoggingEvent>, LoggerContext, Appender<ILoggingEvent>> wrap) {
        if (hasOwnConfiguration()) {
            return;
        }
        LoggerContext context = (LoggerContext) LoggerFactory.getILoggerFactory();
        context.reset();

        ConsoleAppender<ILoggingEvent> appender = new ConsoleAppender<>();
        appender.setContext(context);
        appender.setTarget("System.err");
        appender.setEncoder(encoder(context, settings));
        appender.start();
        Level level = Level.toLevel(settings.get(LEVEL).name());
        context.getLogger(Logger.ROOT_LOGGER_NAME).addAppender(wrap.apply(appender, context));
        context.getLogger(Logger.ROOT_LOGGER_NAME).setLevel(level.isGreaterOrEqual(Level.WARN) ? level : Level.WARN);
        context.getLogger("io.crossdock").setLevel(level);
        // A bridge reports an outage once, whereas its client library would log every attempt.
        for (String client :
                List.of("io.vertx.mqtt", "io.vertx.core.net.impl.ConnectionBase", "org.apache.kafka.clients")) {
            context.getLogger(client).setLevel(level.isGreaterOrEqual(Level.INFO) ? Level.OFF : Level.WARN);
        }
        // These warn of every call to a node that is down. The cluster module logs what matters of that.
        // Hazelcast names a joiner's logger after its class, which is ours.
        for (String library :
                List.of("org.apache.ratis", "com.hazelcast", "io.crossdock.cluster.discovery.HazelcastJoiner")) {
            context.getLogger(library).setLevel(level.isGreaterOrEqual(Level.INFO) ? Level.OFF : Level.INFO);
        }
        // The broker reports a collector's outage once, whereas the exporter would write every attempt to standard
        // error.
        if (!settings.get(TracingSettings.ENDPOINT).isEmpty()) {
            Exporter.LOG.setLevel(java.util.logging.Level.OFF);
        }
        ch.qos.logback.classic.Logger audit = context.getLogger(Audit.LOGGER);
        audit.setAdditive(!settings.has(AUDIT_FILE));
        if (settings.has(AUDIT_FILE)) {
            audit.setLevel(Level.INFO);
            audit.addAppender(wrap.apply(auditFile(context, settings), context));
        }
    }

    /** The JDK forgets the level of a logger that nobody holds. */
    private static final class Exporter {
        static final java.util.logging.Logger LOG = java.util.logging.Logger.getLogger("io.opentelemetry");

        private Exporter() {}
    }

    private static LayoutWrappingEncoder<ILoggingEvent> encoder(LoggerContext context, Settings settings) {
        LayoutWrappingEncoder<ILoggingEvent> encoder = new LayoutWrappingEncoder<>();
        encoder.setContext(context);
        encoder.setLayout(settings.get(FORMAT) == Format.JSON ? new JsonLine() : new Line());
        encoder.setCharset(UTF_8);
        encoder.start();
        return encoder;
    }

    private static RollingFileAppender<ILoggingEvent> auditFile(LoggerContext context, Settings settings) {
        String path = settings.get(AUDIT_FILE);
        RollingFileAppender<ILoggingEvent> appender = new PrivateFileAppender();
        appender.setContext(context);
        appender.setFile(path);
        appender.setEncoder(encoder(context, settings));
        SizeAndTimeBasedRollingPolicy<ILoggingEvent> policy = new SizeAndTimeBasedRollingPolicy<>();
        policy.setContext(context);
        policy.setParent(appender);
        policy.setFileNamePattern(path + ".%d.%i");
        policy.setMaxHistory(AUDIT_DAYS);
        policy.setMaxFileSize(new FileSize(AUDIT_FILE_BYTES));
        policy.setTotalSizeCap(new FileSize(AUDIT_TOTAL_BYTES));
        policy.start();
        appender.setRollingPolicy(policy);
        appender.start();
        if (!appender.isStarted()) {
            throw Failure.usage(AUDIT_FILE.key() + ": cannot write " + Text.quote(path));
        }
        return appender;
    }

    private static List<KeyValuePair> fields(ILoggingEvent event) {
        return Objects.requireNonNullElse(event.getKeyValuePairs(), List.of());
    }

    /** Logback opens each day's file through this method. */
    private static final class PrivateFileAppender extends RollingFileAppender<ILoggingEvent> {
        @Override
        public void openFile(String name) throws IOException {
            Path file = Path.of(name).toAbsolutePath();
            if (!Files.exists(file)) {
                Files.createDirectories(Objects.requireNonNull(file.getParent()));
                Files.createFile(file, OwnerOnly.file(file));
            } else if (Files.isRegularFile(file, LinkOption.NOFOLLOW_LINKS)) {
                OwnerOnly.close(file);
            }
            super.openFile(name);
        }
    }

    static final class JsonLine extends LayoutBase<ILoggingEvent> {
        @Override
        public String doLayout(ILoggingEvent event) {
            Map<String, Object> line = new LinkedHashMap<>();
            line.put("time", Instant.ofEpochMilli(event.getTimeStamp()));
            line.put("level", event.getLevel());
            line.put("logger", event.getLoggerName());
            line.put("message", event.getFormattedMessage());
            fields(event).forEach(field -> line.put(field.key, field.value));
            if (event.getThrowableProxy() != null) {
                line.put("exception", ThrowableProxyUtil.asString(event.getThrowableProxy()));
            }
            return Text.printable(new String(Values.json(line), UTF_8)) + "\n";
        }
    }

    /** An event starts at the margin and its stack trace is indented, so a client's text cannot forge an event. */
    static final class Line extends LayoutBase<ILoggingEvent> {
        @Override
        public String doLayout(ILoggingEvent event) {
            String logger =
                    event.getLoggerName().substring(event.getLoggerName().lastIndexOf('.') + 1);
            String pairs = fields(event).stream()
                    .map(field -> field.key + "=" + new String(Values.json(field.value), UTF_8) + " ")
                    .collect(Collectors.joining());
            String text = Text.printable(pairs + event.getFormattedMessage());
            Instant time = Instant.ofEpochMilli(event.getTimeStamp());
            String line = "%-24s %-5s %s: %s\n".formatted(time, event.getLevel(), logger, text);
            return line
                    + ThrowableProxyUtil.asString(event.getThrowableProxy())
                            .lines()
                            .map(trace -> "    " + Text.printable(trace.replace("\t", "  ")) + "\n")
                            .collect(Collectors.joining());
        }
    }

    /** Logs only errors from these libraries. */
    public static void quieten(String... packages) {
        for (String name : packages) {
            ((LoggerContext) LoggerFactory.getILoggerFactory()).getLogger(name).setLevel(Level.ERROR);
        }
    }
}
