package io.crossdock.amqp.v091.admin;

import io.crossdock.api.Futures;
import io.crossdock.api.Reason;
import io.crossdock.api.Section;
import io.crossdock.api.Session;
import io.crossdock.api.admin.AdminSession;
import io.crossdock.api.admin.Policies;
import io.crossdock.api.admin.PolicySpec;
import io.vertx.core.Future;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;

/** Policies, or operators' policies, as the configuration file and an export hold them. One that leaves the file is deleted. */
record PolicySection(boolean operator) implements Section {
    @Override
    public String key() {
        return operator ? "operatorPolicies" : "policies";
    }

    /** They come before the queues, so that none is ever without its dead-letter exchange. */
    @Override
    public int order() {
        return 10;
    }

    @Override
    public void check(String name, Map<String, ?> fields) {
        spec(name, fields);
    }

    private PolicySpec spec(String name, Map<String, ?> fields) {
        return RabbitPolicy.parse(
                name, operator, new Document(fields).only("pattern", "apply-to", "priority", "definition"));
    }

    @Override
    public Future<?> define(Session session, String name, Map<String, ?> fields) {
        return AdminSession.of(session).policies().define(spec(name, fields));
    }

    @Override
    public boolean withdraws(String field) {
        return true;
    }

    @Override
    public Future<?> withdraw(
            Session system, String name, Map<String, ?> former, Map<String, ?> fields, boolean inFile) {
        Policies policies = AdminSession.of(system).policies();
        return inFile
                ? Futures.done()
                : Futures.unless(Reason.NOT_FOUND, policies.delete(name, operator), Futures::done);
    }

    @Override
    public Future<Map<String, Map<String, Object>>> export(Session session) {
        return Future.succeededFuture(AdminSession.of(session).policies().list(operator).stream()
                .collect(Collectors.toMap(PolicySpec::name, RabbitPolicy::fields, (one, same) -> one, TreeMap::new)));
    }
}
