package io.crossdock.stream.request;

import static java.util.Objects.requireNonNull;

import io.vertx.core.Future;
import java.util.EnumMap;
import java.util.Map;
import org.apache.kafka.common.message.AddOffsetsToTxnRequestData;
import org.apache.kafka.common.message.AddPartitionsToTxnRequestData;
import org.apache.kafka.common.message.AlterConfigsRequestData;
import org.apache.kafka.common.message.ApiVersionsResponseData;
import org.apache.kafka.common.message.ApiVersionsResponseData.ApiVersion;
import org.apache.kafka.common.message.CreatePartitionsRequestData;
import org.apache.kafka.common.message.CreateTopicsRequestData;
import org.apache.kafka.common.message.DeleteGroupsRequestData;
import org.apache.kafka.common.message.DeleteRecordsRequestData;
import org.apache.kafka.common.message.DeleteTopicsRequestData;
import org.apache.kafka.common.message.DescribeClusterRequestData;
import org.apache.kafka.common.message.DescribeConfigsRequestData;
import org.apache.kafka.common.message.DescribeGroupsRequestData;
import org.apache.kafka.common.message.DescribeTransactionsRequestData;
import org.apache.kafka.common.message.EndTxnRequestData;
import org.apache.kafka.common.message.FetchRequestData;
import org.apache.kafka.common.message.FindCoordinatorRequestData;
import org.apache.kafka.common.message.HeartbeatRequestData;
import org.apache.kafka.common.message.IncrementalAlterConfigsRequestData;
import org.apache.kafka.common.message.InitProducerIdRequestData;
import org.apache.kafka.common.message.JoinGroupRequestData;
import org.apache.kafka.common.message.LeaveGroupRequestData;
import org.apache.kafka.common.message.ListGroupsRequestData;
import org.apache.kafka.common.message.ListOffsetsRequestData;
import org.apache.kafka.common.message.ListTransactionsRequestData;
import org.apache.kafka.common.message.MetadataRequestData;
import org.apache.kafka.common.message.OffsetCommitRequestData;
import org.apache.kafka.common.message.OffsetDeleteRequestData;
import org.apache.kafka.common.message.OffsetFetchRequestData;
import org.apache.kafka.common.message.ProduceRequestData;
import org.apache.kafka.common.message.SyncGroupRequestData;
import org.apache.kafka.common.message.TxnOffsetCommitRequestData;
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

        add(ApiKeys.METADATA, 13, MetadataRequestData.class, Discovery::metadata);
        add(ApiKeys.DESCRIBE_CLUSTER, 2, DescribeClusterRequestData.class, Discovery::describeCluster);
        add(ApiKeys.FIND_COORDINATOR, 4, FindCoordinatorRequestData.class, Discovery::findCoordinator);
        add(ApiKeys.PRODUCE, 11, ProduceRequestData.class, Producing::produce);
        add(ApiKeys.FETCH, 17, FetchRequestData.class, Fetching::fetch);
        add(ApiKeys.LIST_OFFSETS, 7, ListOffsetsRequestData.class, Fetching::listOffsets);

        add(ApiKeys.JOIN_GROUP, 9, JoinGroupRequestData.class, GroupRequests::join);
        add(ApiKeys.SYNC_GROUP, 5, SyncGroupRequestData.class, GroupRequests::sync);
        add(ApiKeys.HEARTBEAT, 4, HeartbeatRequestData.class, GroupRequests::heartbeat);
        add(ApiKeys.LEAVE_GROUP, 5, LeaveGroupRequestData.class, GroupRequests::leave);
        add(ApiKeys.LIST_GROUPS, 5, ListGroupsRequestData.class, GroupRequests::list);
        add(ApiKeys.DESCRIBE_GROUPS, 5, DescribeGroupsRequestData.class, GroupRequests::describe);
        add(ApiKeys.DELETE_GROUPS, 2, DeleteGroupsRequestData.class, GroupRequests::delete);
        add(ApiKeys.OFFSET_COMMIT, 8, OffsetCommitRequestData.class, OffsetRequests::commit);
        add(ApiKeys.OFFSET_FETCH, 8, OffsetFetchRequestData.class, OffsetRequests::fetch);
        add(ApiKeys.OFFSET_DELETE, 0, OffsetDeleteRequestData.class, OffsetRequests::delete);

        add(ApiKeys.INIT_PRODUCER_ID, 4, InitProducerIdRequestData.class, TransactionRequests::init);
        add(ApiKeys.ADD_PARTITIONS_TO_TXN, 3, AddPartitionsToTxnRequestData.class, TransactionRequests::addPartitions);
        add(ApiKeys.ADD_OFFSETS_TO_TXN, 3, AddOffsetsToTxnRequestData.class, TransactionRequests::addOffsets);
        add(ApiKeys.TXN_OFFSET_COMMIT, 3, TxnOffsetCommitRequestData.class, TransactionRequests::commitOffsets);
        add(ApiKeys.END_TXN, 3, EndTxnRequestData.class, TransactionRequests::end);
        add(ApiKeys.LIST_TRANSACTIONS, 1, ListTransactionsRequestData.class, TransactionRequests::list);
        add(ApiKeys.DESCRIBE_TRANSACTIONS, 0, DescribeTransactionsRequestData.class, TransactionRequests::describe);

        add(ApiKeys.CREATE_TOPICS, 7, CreateTopicsRequestData.class, TopicRequests::create);
        add(ApiKeys.DELETE_TOPICS, 6, DeleteTopicsRequestData.class, TopicRequests::delete);
        add(ApiKeys.CREATE_PARTITIONS, 3, CreatePartitionsRequestData.class, TopicRequests::addPartitions);
        add(ApiKeys.DELETE_RECORDS, 2, DeleteRecordsRequestData.class, TopicRequests::deleteRecords);
        add(ApiKeys.DESCRIBE_CONFIGS, 4, DescribeConfigsRequestData.class, ConfigRequests::describe);
        add(ApiKeys.ALTER_CONFIGS, 2, AlterConfigsRequestData.class, ConfigRequests::replace);
        add(ApiKeys.INCREMENTAL_ALTER_CONFIGS, 1, IncrementalAlterConfigsRequestData.class, ConfigRequests::alter);
    }

    private Apis() {}

    private static <R> void add(ApiKeys key, int maxVersion, Class<R> type, Serving<R> serving) {
        TABLE.put(key, new Api((short) maxVersion, (call, request) -> serving.serve(call, type.cast(request))));
    }

    public static boolean serves(short key, short version) {
        Api api = ApiKeys.hasId(key) ? TABLE.get(ApiKeys.forId(key)) : null;
        return api != null && version >= ApiKeys.forId(key).oldestVersion() && version <= api.maxVersion;
    }

    public static Future<? extends ApiMessage> serve(ApiKeys key, Call call, ApiMessage request) {
        if (call.server().host().loginsRequired()) {
            Authorization.check(call.session(), request);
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
