//! A vehicle of the caller's own, behind the `Link` trait.

use std::time::{Duration, Instant};

use peakflock::{
    Folder, JobKind, Result, Settings, Vec2,
    vehicle::{Fix, FolderStore, Job, Link, News, Order, Reason, land},
};
use peakflock_net::{Key, Mesh};

/// Makes one tick of each move at once, on a slope that rises to the east.
struct Boat<'a> {
    position: Vec2,
    fixes: tokio::time::Interval,
    orders: &'a mut Vec<Order>,
}

impl Link for Boat<'_> {
    async fn recv(&mut self) -> Result<(Instant, News)> {
        self.fixes.tick().await;
        Ok((
            Instant::now(),
            News::Fix(Fix { position: self.position, value: Some(self.position.x / 100.0), stamp: None }),
        ))
    }

    fn send(&mut self, order: Order) -> Result<()> {
        if let Order::Move { velocity, seconds, .. } = order {
            self.position += velocity * seconds / 2.0;
        }
        self.orders.push(order);
        Ok(())
    }
}

#[test]
fn an_own_link_gets_orders_gives_readings_and_is_stopped_at_the_end() {
    let out = tempfile::tempdir().unwrap();
    let settings = Settings::default().with("sensor.noise_sd", 0.01).unwrap().with("ticks", 150).unwrap();
    let job =
        Job::new(settings.with("swarm.agents", 1).unwrap().with("swarm.max_speed", 2).unwrap(), 0, 0.02)
            .unwrap();
    let folder = Folder::claim(out.path(), JobKind::Vehicle, false, Vec::new()).unwrap();
    let mut orders = Vec::new();
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    let summary = runtime.block_on(async {
        let fixes = tokio::time::interval(Duration::from_millis(10));
        let boat = Boat { position: Vec2::new(10.0, 50.0), fixes, orders: &mut orders };
        let mut mesh = Mesh::bind("127.0.0.1:0", &[], &Key::default()).await.unwrap();
        let mut flight = FolderStore::launch(&job, &folder, 1.0, || Ok(boat)).unwrap();
        let ending = flight.fly(&mut mesh).await.map(|()| mesh.dropped());
        land(flight, ending).unwrap()
    });
    assert!(summary.estimate.x > 20.0 && summary.readings > 0, "{:?}", summary.estimate);
    assert_eq!(orders.last(), Some(&Order::Stop(Reason::Ending)));
}
