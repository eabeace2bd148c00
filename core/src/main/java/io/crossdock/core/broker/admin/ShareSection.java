package io.crossdock.core.broker.admin;

import io.crossdock.api.Futures;
import io.crossdock.api.Reason;
import io.crossdock.api.Section;
import io.crossdock.api.Session;
import io.crossdock.api.admin.AdminSession;
import io.crossdock.api.admin.ShareSpec;
import io.vertx.core.Future;
import java.util.Map;
import java.util.TreeMap;

/** Shares, as the configuration file and an export hold them. One that has left the file ends, since it would go on showing messages. */
public final class ShareSection implements Section {
    @Override
    public String key() {
        return "shares";
    }

    @Override
    public int order() {
        return 15;
    }

    @Override
    public boolean isBrokerWide() {
        return true;
    }

    @Override
    public void check(String name, Map<String, ?> fields) {
        ShareSpec.parse(name, fields);
    }

    @Override
    public Future<?> define(Session session, String name, Map<String, ?> fields) {
        return AdminSession.of(session).namespaces().share(ShareSpec.parse(name, fields));
    }

    @Override
    public boolean withdraws(String field) {
        return true;
    }

    @Override
    public Future<?> withdraw(
            Session system, String name, Map<String, ?> former, Map<String, ?> fields, boolean inFile) {
        return inFile
                ? Futures.done()
                : Futures.unless(
                        Reason.NOT_FOUND, AdminSession.of(system).namespaces().unshare(name), Futures::done);
    }

    @Override
    public Future<Map<String, Map<String, Object>>> export(Session session) {
        Map<String, Map<String, Object>> all = new TreeMap<>();
        AdminSession.of(session).namespaces().shares().forEach(share -> all.put(share.name(), share.fields()));
        return Future.succeededFuture(all);
    }
}
