package io.crossdock.stream.request;

import static java.util.Objects.requireNonNull;

import io.vertx.core.Future;
import java.util.EnumMap;
import java.util.Map;
import org.apache.kafka.common.message.ApiVersionsResponseData;
import org.apache.kafka.common.message.ApiVersionsResponseData.ApiVersion;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.ApiMessage;
import org.jspecify.annotations.Nullable;

/** The requests that are served, with their versions. ApiVersions advertises this table and nothing else. */
public final class Apis {
    /** Handles one request. A failure becomes the error response of the whole request. */
    @FunctionalInterface
    interface Serving<R> {
        Future<? extends ApiMessage> serve(Call call, R request);
    }

    private record Api(short maxVersion, @Nullable Serving<ApiMessage> serving) {}

    private static final Map<ApiKeys, Api> TABLE = new EnumMap<>(ApiKeys.class);

    static {
        // The connection answers these itself, since they come before the login.
        TABLE.put(ApiKeys.API_VERSIONS, new Api((short) 4, null));
        TABLE.put(ApiKeys.SASL_HANDSHAKE, new Api((short) 1, null));
        TABLE.put(ApiKeys.SASL_AUTHENTICATE, new Api((short) 2, null));

        add(ApiKeys.METADATA, 13, Discovery::metadata);
        add(ApiKeys.DESCRIBE_TOPIC_PARTITIONS, 0, Discovery::describePartitions);
        add(ApiKeys.DESCRIBE_CLUSTER, 2, Discovery::describeCluster);
        add(ApiKeys.FIND_COORDINATOR, 4, Discovery::findCoordinator);
        add(ApiKeys.PRODUCE, 11, Producing::produce);
        add(ApiKeys.FETCH, 17, Fetching::fetch);
        add(ApiKeys.LIST_OFFSETS, 10, Fetching::listOffsets);
        add(ApiKeys.OFFSET_FOR_LEADER_EPOCH, 4, Fetching::endOfEpoch);

        add(ApiKeys.JOIN_GROUP, 9, GroupRequests::join);
        add(ApiKeys.SYNC_GROUP, 5, GroupRequests::sync);
        add(ApiKeys.HEARTBEAT, 4, GroupRequests::heartbeat);
        add(ApiKeys.LEAVE_GROUP, 5, GroupRequests::leave);
        add(ApiKeys.CONSUMER_GROUP_HEARTBEAT, 1, ConsumerGroupRequests::heartbeat);
        add(ApiKeys.CONSUMER_GROUP_DESCRIBE, 1, ConsumerGroupRequests::describe);
        add(ApiKeys.LIST_GROUPS, 5, GroupRequests::list);
        add(ApiKeys.DESCRIBE_GROUPS, 6, GroupRequests::describe);
        add(ApiKeys.DELETE_GROUPS, 2, GroupRequests::delete);
        add(ApiKeys.OFFSET_COMMIT, 9, OffsetRequests::commit);
        add(ApiKeys.OFFSET_FETCH, 9, OffsetRequests::fetch);
        add(ApiKeys.OFFSET_DELETE, 0, OffsetRequests::delete);

        add(ApiKeys.SHARE_GROUP_HEARTBEAT, 1, ShareGroupRequests::heartbeat);
        add(ApiKeys.SHARE_GROUP_DESCRIBE, 1, ShareGroupRequests::describe);
        add(ApiKeys.SHARE_FETCH, 2, ShareFetching::fetch);
        add(ApiKeys.SHARE_ACKNOWLEDGE, 2, ShareFetching::acknowledge);
        add(ApiKeys.DESCRIBE_SHARE_GROUP_OFFSETS, 1, ShareGroupRequests::describeOffsets);
        add(ApiKeys.ALTER_SHARE_GROUP_OFFSETS, 0, ShareGroupRequests::alterOffsets);
        add(ApiKeys.DELETE_SHARE_GROUP_OFFSETS, 0, ShareGroupRequests::deleteOffsets);

        add(ApiKeys.INIT_PRODUCER_ID, 4, TransactionRequests::init);
        add(ApiKeys.ADD_PARTITIONS_TO_TXN, 3, TransactionRequests::addPartitions);
        add(ApiKeys.ADD_OFFSETS_TO_TXN, 3, TransactionRequests::addOffsets);
        add(ApiKeys.TXN_OFFSET_COMMIT, 3, TransactionRequests::commitOffsets);
        add(ApiKeys.END_TXN, 3, TransactionRequests::end);
        add(ApiKeys.LIST_TRANSACTIONS, 1, TransactionRequests::list);
        add(ApiKeys.DESCRIBE_TRANSACTIONS, 0, TransactionRequests::describe);

        add(ApiKeys.CREATE_TOPICS, 7, TopicRequests::create);
        add(ApiKeys.DELETE_TOPICS, 6, TopicRequests::delete);
        add(ApiKeys.CREATE_PARTITIONS, 3, TopicRequests::addPartitions);
        add(ApiKeys.DELETE_RECORDS, 2, TopicRequests::deleteRecords);
        add(ApiKeys.DESCRIBE_CONFIGS, 4, ConfigRequests::describe);
        add(ApiKeys.ALTER_CONFIGS, 2, ConfigRequests::replace);
        add(ApiKeys.INCREMENTAL_ALTER_CONFIGS, 1, ConfigRequests::alter);
        add(ApiKeys.LIST_CONFIG_RESOURCES, 1, ConfigRequests::list);

        add(ApiKeys.DESCRIBE_LOG_DIRS, 4, Inspection::logDirectories);
        add(ApiKeys.DESCRIBE_PRODUCERS, 0, Inspection::producers);
        add(ApiKeys.DESCRIBE_QUORUM, 2, Inspection::quorum);

        add(ApiKeys.DESCRIBE_ACLS, 3, AclRequests::describe);
        add(ApiKeys.CREATE_ACLS, 3, AclRequests::create);
        add(ApiKeys.DELETE_ACLS, 3, AclRequests::delete);
        add(ApiKeys.DESCRIBE_USER_SCRAM_CREDENTIALS, 0, UserRequests::describeCredentials);
        add(ApiKeys.ALTER_USER_SCRAM_CREDENTIALS, 0, UserRequests::alterCredentials);
        add(ApiKeys.DESCRIBE_CLIENT_QUOTAS, 1, UserRequests::describeQuotas);
        add(ApiKeys.ALTER_CLIENT_QUOTAS, 1, UserRequests::alterQuotas);
    }

    private Apis() {}

    @SuppressWarnings("unchecked") // The library parses a request with this key into the type that its handler takes.
    private static <R> void add(ApiKeys key, int maxVersion, Serving<R> serving) {
        TABLE.put(key, new Api((short) maxVersion, (Serving<ApiMessage>) serving));
    }

    public static boolean serves(short key, short version) {
        Api api = ApiKeys.hasId(key) ? TABLE.get(ApiKeys.forId(key)) : null;
        return api != null && version >= ApiKeys.forId(key).oldestVersion() && version <= api.maxVersion;
    }

    public static Future<? extends ApiMessage> serve(ApiKeys key, Call call, ApiMessage request) {
        if (call.server().host().loginsRequired()) {
            Authorization.check(call.session(), key, request);
        }
        return requireNonNull(requireNonNull(TABLE.get(key)).serving).serve(call, request);
    }

    public static ApiVersionsResponseData versions() {
        ApiVersionsResponseData response = new ApiVersionsResponseData();
        // Like Kafka, this lists Produce from 0 and refuses 0 to 2: older librdkafka would otherwise not compress.
        TABLE.forEach((key, api) -> response.apiKeys()
                .add(new ApiVersion()
                        .setApiKey(key.id)
                        .setMinVersion(key == ApiKeys.PRODUCE ? 0 : key.oldestVersion())
                        .setMaxVersion(api.maxVersion)));
        return response;
    }
}
