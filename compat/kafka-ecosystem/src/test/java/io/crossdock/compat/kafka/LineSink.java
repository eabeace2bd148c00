package io.crossdock.compat.kafka;

import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.connect.connector.Task;
import org.apache.kafka.connect.sink.SinkConnector;
import org.apache.kafka.connect.sink.SinkRecord;
import org.apache.kafka.connect.sink.SinkTask;

/** A connector that prints each record's value. */
public final class LineSink extends SinkConnector {
    static final String PREFIX = "drained ";

    @Override
    public String version() {
        return "1";
    }

    @Override
    public ConfigDef config() {
        return new ConfigDef();
    }

    @Override
    public Class<? extends Task> taskClass() {
        return Printing.class;
    }

    @Override
    public List<Map<String, String>> taskConfigs(int maxTasks) {
        return Collections.nCopies(maxTasks, Map.of());
    }

    @Override
    public void start(Map<String, String> config) {}

    @Override
    public void stop() {}

    /** Its task. */
    public static final class Printing extends SinkTask {
        @Override
        public void put(Collection<SinkRecord> records) {
            records.forEach(record -> System.out.println(PREFIX + record.value()));
        }

        @Override
        public void start(Map<String, String> config) {}

        @Override
        public void stop() {}

        @Override
        public String version() {
            return "1";
        }
    }
}
