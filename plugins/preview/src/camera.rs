//! Looking at a model that has been moved into the unit sphere.

use psxmill_sdk::{Vec2, Vec3, glam::Mat3};

/// Degrees to the right of the model's front, and degrees above it.
pub type Angles = [f32; 2];

/// How far the eye is from the centre: near enough to show depth, and clear of every face.
const DISTANCE: f32 = 4.0;
/// The share of a view that the model fills, each way.
const FILL: f32 = 0.9;

/// A turn from the model's space into one with X right, Y down and Z away from the eye.
pub struct Camera(Mat3);

impl Camera {
    pub fn new(angles: Angles) -> Self {
        let [yaw, pitch] = angles.map(f32::to_radians);
        Self(Mat3::from_rotation_x(pitch) * Mat3::from_rotation_y(yaw))
    }

    /// A direction in the camera's space, in the model's.
    pub fn to_model(&self, direction: Vec3) -> Vec3 {
        self.0.transpose() * direction
    }

    /// Where `positions` fall in a view of this size that just holds them all. Z is nearness:
    /// one over the depth, which is linear across the screen.
    pub fn frame(&self, positions: &[Vec3], size: Vec2) -> Vec<Vec3> {
        let project = |&position: &Vec3| {
            let seen = self.0 * position;
            seen.with_z(1.0) / (seen.z + DISTANCE)
        };
        let mut points: Vec<Vec3> = positions.iter().map(project).collect();
        let (min, max) = points.iter().fold((Vec2::MAX, Vec2::MIN), |(min, max), point| {
            (min.min(point.truncate()), max.max(point.truncate()))
        });
        let zoom = (size * FILL / (max - min).max(Vec2::splat(1e-4))).min_element();
        for point in &mut points {
            *point = ((point.truncate() - min.midpoint(max)) * zoom + size / 2.0).extend(point.z);
        }
        points
    }
}
