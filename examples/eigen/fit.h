#pragma once
#include <Eigen/Cholesky>
#include <Eigen/Core>

/// The least-squares solution of `design * x = observed`.
inline Eigen::VectorXd fit(const Eigen::Ref<const Eigen::MatrixXd>& design, const Eigen::VectorXd& observed) {
    return (design.transpose() * design).ldlt().solve(design.transpose() * observed);
}

/// Subtracts each column's mean, in place.
inline void centre(Eigen::Ref<Eigen::MatrixXd> samples) { samples.rowwise() -= samples.colwise().mean().eval(); }

inline float trace(Eigen::Map<const Eigen::Matrix2f> matrix) { return matrix.trace(); }

struct Pose {
    Eigen::Matrix3d rotation = Eigen::Matrix3d::Identity();
    Eigen::Vector3d apply(const Eigen::Vector3d& point) const { return rotation * point; }
    Eigen::Map<const Eigen::Vector3d> first_column() const { return Eigen::Map<const Eigen::Vector3d>(rotation.data()); }
};
