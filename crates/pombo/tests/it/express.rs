//! The express queue, which spares a first attempt the wait for the broker's disk.

use crate::traffic::{assert_each_delivered_once, scene_without_workers, send_numbered};

#[tokio::test]
async fn jobs_that_no_worker_takes_move_to_the_live_queue_and_need_no_sweeper() {
    let (scene, ingest) = scene_without_workers().await;
    let amqp = scene.deployment.amqp().await;

    send_numbered(&ingest.api(), 0..3).await;

    amqp.wait_for_messages("deliver.express").await;
    amqp.wait_for_messages("deliver").await;
    assert_eq!(amqp.depth("deliver.express").await, 0);
    let _worker = scene.deployment.start("worker").await;
    assert_each_delivered_once(&scene.api, &scene.receiver, 3).await;
}
