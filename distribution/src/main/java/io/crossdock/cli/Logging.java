package io.crossdock.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.LoggerContext;
import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.classic.spi.ThrowableProxyUtil;
import ch.qos.logback.core.ConsoleAppender;
import ch.qos.logback.core.LayoutBase;
import ch.qos.logback.core.encoder.LayoutWrappingEncoder;
import io.crossdock.api.Setting;
import io.crossdock.api.SettingGroup;
import io.crossdock.api.Settings;
import io.crossdock.api.Text;
import java.time.Instant;
import java.util.List;
import java.util.stream.Collectors;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Sends the broker's log to standard error. It is set up in code, which starts sooner than Logback's XML does. */
final class Logging {
    enum Threshold {
        DEBUG,
        INFO,
        WARN,
        ERROR
    }

    static final Setting<Threshold> LEVEL = new SettingGroup()
            .choice("logging.level", Threshold.INFO, "The least that is logged: debug, info, warn or error.");

    private Logging() {}

    static void configure(Settings settings) {
        if (System.getProperty("logback.configurationFile") != null) {
            return;
        }
        LoggerContext context = (LoggerContext) LoggerFactory.getILoggerFactory();
        context.reset();
        LayoutWrappingEncoder<ILoggingEvent> encoder = new LayoutWrappingEncoder<>();
        encoder.setContext(context);
        encoder.setLayout(new Line());
        encoder.setCharset(UTF_8);
        encoder.start();
        ConsoleAppender<ILoggingEvent> appender = new ConsoleAppender<>();
        appender.setContext(context);
        appender.setTarget("System.err");
        appender.setEncoder(encoder);
        appender.start();
        Level level = Level.toLevel(settings.get(LEVEL).name());
        context.getLogger(Logger.ROOT_LOGGER_NAME).addAppender(appender);
        context.getLogger(Logger.ROOT_LOGGER_NAME).setLevel(level.isGreaterOrEqual(Level.WARN) ? level : Level.WARN);
        context.getLogger("io.crossdock").setLevel(level);
        // A bridge reports an outage once, where its client would at every try.
        for (String client :
                List.of("io.vertx.mqtt", "io.vertx.core.net.impl.ConnectionBase", "org.apache.kafka.clients")) {
            context.getLogger(client).setLevel(level.isGreaterOrEqual(Level.INFO) ? Level.OFF : Level.WARN);
        }
        // They warn of every call to a node that is away. What matters of that, the cluster says itself.
        for (String library : List.of("org.apache.ratis", "com.hazelcast")) {
            context.getLogger(library).setLevel(level.isGreaterOrEqual(Level.INFO) ? Level.OFF : Level.INFO);
        }
    }

    /** An event starts at the margin and its stack trace is indented, so a client's text cannot forge an event. */
    static final class Line extends LayoutBase<ILoggingEvent> {
        @Override
        public String doLayout(ILoggingEvent event) {
            String logger = event.getLoggerName();
            String line = "%-24s %-5s %s: %s\n"
                    .formatted(
                            Instant.ofEpochMilli(event.getTimeStamp()),
                            event.getLevel(),
                            logger.substring(logger.lastIndexOf('.') + 1),
                            Text.printable(String.valueOf(event.getFormattedMessage())));
            return line
                    + ThrowableProxyUtil.asString(event.getThrowableProxy())
                            .lines()
                            .map(trace -> "    " + Text.printable(trace.replace("\t", "  ")) + "\n")
                            .collect(Collectors.joining());
        }
    }
}
